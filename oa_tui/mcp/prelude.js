// The globals that a script sees. Evaluates to a function that starts the script, and returns
// another that reports how it ended.
(jobText) => {
  const { code, methods, most } = JSON.parse(jobText)
  const { __call: call, __send: send } = globalThis
  const { parse, stringify } = JSON
  delete globalThis.__call
  delete globalThis.__send

  const plain = (_, value) => {
    if (value instanceof Error) return { name: value.name, message: value.message, ...value }
    if (value instanceof Map) return Object.fromEntries(value)
    if (value instanceof Set) return [...value]
    return typeof value === "bigint" ? String(value) : value
  }

  for (const method of methods) {
    const [space, name] = method.split(".")
    ;(globalThis[space] ??= {})[name] = async (...args) => {
      const answer = parse(call(stringify({ method, args })))
      if (answer.error) throw Object.assign(new Error(answer.error.reason), answer.error)
      return answer.value
    }
  }

  const show = (value) => {
    try {
      return typeof value === "string" ? value : (stringify(value, plain) ?? String(value))
    } catch {
      return String(value)
    }
  }
  let logged = 0
  const log = (...values) => {
    const line = values.map(show).join(" ")
    if (logged <= most) send(stringify({ log: line.slice(0, most) }))
    logged += line.length + 1
  }
  globalThis.console = { log, info: log, warn: log, error: log, debug: log }

  let ending = { unsettled: true }
  const run = async () => {
    const text = stringify(await (async () => {}).constructor(code)(), plain) ?? "null"
    return { result: text.slice(0, most), size: text.length }
  }
  run().then(
    (result) => (ending = result),
    (error) => {
      const line = /<input>:(\d+)/.exec(error?.stack ?? "")?.[1]
      const about = error instanceof Error ? plain("", error) : { message: show(error) }
      // The engine wraps the script in two lines of its own.
      ending = { failed: { ...about, line: line > 2 ? line - 2 : undefined } }
    },
  )
  return () => send(stringify({ ...ending, logged }, plain))
}
