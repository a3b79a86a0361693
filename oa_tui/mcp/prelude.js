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

  // The engine says only "not a function", so we note what was last looked for in vain. It stays
  // undefined, for scripts that test whether a method exists.
  let missing
  const newSpace = (space) => {
    const get = (inherited, name) => {
      // `await` and `JSON.stringify` look for these two on any object.
      const isProbe = typeof name === "symbol" || name === "then" || name === "toJSON"
      if (!isProbe && !(name in inherited)) {
        missing = bare({ method: `${space}.${name.slice(0, 60)}`, line: lineOf(new Error()) })
      }
      return inherited[name]
    }
    return Object.create(new Proxy({}, { get }))
  }

  for (const method of methods) {
    const [name, space] = method.split(".").reverse()
    const owner = space ? (globalThis[space] ??= newSpace(space)) : globalThis
    owner[name] = async (...args) => {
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

  // Agents often wrap a script in a function. This gives code that returns what that function does,
  // with every line in its place. Other code is left as it is.
  const unwrapped = () => {
    const [comments] = code.match(/^(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/)
    const body = code.slice(comments.length)

    // `async () => {…}`, `(async function () {…})()` or `export default …`
    const exported = /^export +default\b/
    const arrow = /^((await\s*)?\(\s*)?(async\s*)?(\([^()]*\)|\w+)\s*=>/
    const functionValue = /^(async\s+)?function\s*\(|^(await\s*)?\(\s*(async\s+)?function\b/
    if ([exported, arrow, functionValue].some((opening) => opening.test(body))) {
      const result = `typeof __wrapper === "function" ? __wrapper() : __wrapper`
      return `${comments}const __wrapper = ${body.replace(exported, "")}\n;return ${result}`
    }

    // `main()` as the last statement
    const lastCall = /((?:^|[;}])(?:\s|\/\/.*\n)*)((?:await +)?\w+\(\);?)\s*$/
    if (lastCall.test(body)) return comments + body.replace(lastCall, "$1return $2")

    // `async function main() {…}` or `const main = async () => {…}`, and nothing after it
    const declared = /^(?:async\s+)?(?:function|const|let|var)\s+(\w+)\s*(?:\(|=\s*async\b)/
    const name = body.match(declared)?.[1]
    return name ? `${code}\n;if (__endsScript(${name})) return ${name}()` : code
  }
  const endsScript = (value) => {
    if (typeof value !== "function" || !code.includes(String(value))) return false
    const after = code.split(String(value)).at(-1)
    return !after.replace(/[\s;]+|\/\/.*|\/\*[^]*?\*\//g, "")
  }

  const AsyncFunction = (async () => {}).constructor
  const compile = (text) => AsyncFunction("__endsScript", "\n".repeat(skipped) + text)
  const compiled = () => {
    try {
      return compile(unwrapped())
    } catch {
      return compile(code) // Either it only looked like a wrapper, or this names its mistake.
    }
  }

  let ending = { unsettled: true }
  const run = async () => {
    const value = await compiled()(endsScript)
    if (typeof value === "function") log("warning: The function that was returned never ran.")
    const text = stringify(value, plain) ?? "null"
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
  return () => send(stringify(bare({ ...ending, logged, missing }), plain))
}
