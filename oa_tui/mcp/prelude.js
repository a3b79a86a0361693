// The globals that a script sees. Evaluates to a function that starts the script, and returns
// another that reports how it ended.
(jobText) => {
  const { code, methods, limit } = JSON.parse(jobText)
  const { __call: call, __send: send } = globalThis
  const { parse, stringify } = JSON
  delete globalThis.__call
  delete globalThis.__send

  // With no prototype, a script's own `toJSON` cannot change what we send.
  const bare = (fields) => ({ __proto__: null, ...fields })
  // Characters, where `length` counts an emoji as two.
  const size = (text) => text.replace(/[\ud800-\udbff]/g, "").length

  const plain = (_, value) => {
    if (value instanceof Error) return { name: value.name, message: value.message, ...value }
    if (value instanceof Map) return Object.fromEntries(value)
    if (value instanceof Set) return [...value]
    if (value instanceof Promise) return "[Promise: await it]"
    return typeof value === "bigint" ? String(value) : value
  }

  // As null, NaN would pass for an argument that was left out.
  const given = (key, value) =>
    typeof value === "number" && !isFinite(value) ? String(value) : plain(key, value)

  for (const method of methods) {
    const [space, name] = method.split(".")
    ;(globalThis[space] ??= {})[name] = async (...args) => {
      const texts = args.map((value) => stringify(value, given) ?? "null")
      // A long string made with `+` or a template is a rope, which the binding cannot pass on.
      const answer = parse(call([`{"method":"${method}","args":[`, texts, "]}"].join("")))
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
    if (logged <= limit) send(stringify(bare({ log: line.slice(0, 2 * limit) })))
    logged += size(line) + 1
  }
  globalThis.console = { log, info: log, warn: log, error: log, debug: log, table: log, dir: log }

  // A stack names this file and the script alike, so the script's lines are numbered after ours.
  // The engine wraps it in two more.
  const skipped = 1000
  const lineOf = (error) =>
    [...`${error?.stack}`.matchAll(/<input>:(\d+)/g)]
      .map((match) => match[1] - skipped - 2)
      .find((line) => line > 0)

  let ending = { unsettled: true }
  const run = async () => {
    const script = (async () => {}).constructor("\n".repeat(skipped) + code)
    const text = stringify(await script(), plain) ?? "null"
    return { result: text.slice(0, 2 * limit), size: size(text) }
  }
  run().then(
    (result) => (ending = result),
    (error) => {
      const about =
        error instanceof Error
          ? { ...(error.remediation && error), name: error.name, message: error.message }
          : { message: show(error) }
      ending = { failed: bare({ ...about, line: lineOf(error) }) }
    },
  )
  return () => send(stringify(bare({ ...ending, logged }), plain))
}
