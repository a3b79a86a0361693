// Written by `oa setup opencode`; run that again to update it, or with --remove.
// Reports OpenCode's sessions to oa. `server` is the plugin for 1.x, and `setup` for 2.x.
import { execFile, spawnSync } from "node:child_process"
import fs from "node:fs"
import { homedir } from "node:os"
import { isAbsolute, join, resolve as resolvePath } from "node:path"

const [PROGRAM, ...LEAD] = ["oa"]
const ARGS = [...LEAD, "hook", "opencode"]
const OPTIONS = { timeout: 10000, encoding: "utf8" }
const WAITING = ["permission.asked", "permission.updated", "question.asked", "form.created"]
const ANSWERED = ["permission.replied", "question.replied", "question.rejected", "form.replied"]
const MAIN_INPUTS = ["command", "filePath", "path", "pattern", "url", "query"]
const LONG_RETRY = 60000
// With these there is no one screen, so a new session does not take the last one's place.
const SERVES_MANY = process.argv.some((word) => ["serve", "web", "acp", "run"].includes(word))

/** The part of a tool's input that says what it does. The rest can be a whole file. */
function gist(name, input) {
  if (name === "todowrite") return input
  const key = MAIN_INPUTS.find((each) => typeof input?.[each] === "string")
  const main = key ? { [key]: input[key] } : {}
  return input?.background === true ? { ...main, background: true } : main
}

/** Whether a call's metadata says that its command failed, was killed or ran out of time. */
function hasFailed(metadata) {
  return metadata?.timeout === true || (metadata?.exit !== undefined && metadata.exit !== 0)
}

/** The folder of each running call that has one of its own. A request does not repeat it. */
const workdirs = new Map()

/** The command of each running call. A request may have only its parts, without what joins them. */
const commands = new Map()

/** The whole command that a request to run one is for, if that is known. */
function commandOf(about) {
  return about.metadata?.command ?? (about.permission === "bash" ? commands.get(about.tool?.callID) : undefined)
}

/** The folders outside the project that a request is for, and the one that its command runs in. */
function foldersOf(about) {
  const outside = about.permission === "external_directory" ? (about.patterns ?? []) : []
  const folders = [...outside.map((pattern) => pattern.replace(/(.)\/\*$/, "$1")), workdirs.get(about.tool?.callID)]
  return [...new Set(folders.filter(Boolean))]
}

/** A diff without the lines that name its first file. */
function hunksOf(diff) {
  return typeof diff === "string" ? /^@@[^]*/m.exec(diff)?.[0].replace(/\n+$/, "") : undefined
}

/** A request for permission, or a question, as a tool call. */
function request(about) {
  const tool_use_id = about.id
  if (about.questions) return { tool_use_id, tool_name: "question", tool_input: { questions: about.questions } }
  const { filepath, diff, files } = about.metadata ?? {}
  const movesAFile = Array.isArray(files) && files.some((file) => file?.movePath) // No diff shows that.
  const prompt = commandOf(about) ?? filepath ?? about.patterns?.join(" ")
  return { tool_use_id, tool_name: about.permission, tool_input: { prompt }, folders: foldersOf(about), diff: movesAFile ? undefined : hunksOf(diff) }
}

function parse(output) {
  try {
    return JSON.parse(output) ?? {}
  } catch {
    return {}
  }
}

/** What oa's dashboard shows of a request. An answer counts only if it was given to just that. */
function shown(about) {
  const { tool_name: tool, tool_input: input, folders, diff } = request(about)
  if (!input.questions) return { tool, text: input.prompt, options: [], ...(folders.length && { folders }), ...(diff && { diff }) }
  if (input.questions.length !== 1) return
  const [{ question, options }] = input.questions
  return { tool, text: question, options: options.map(({ label }) => label) }
}

/** Takes orders from oa's dashboard, through a folder for each session in the user's own state. */
function mailboxes(obey) {
  const given = process.env.XDG_STATE_HOME ?? ""
  const root = join(isAbsolute(given) ? given : join(homedir(), ".local/state"), "oa/mailboxes")
  const watchers = new Map()

  async function take(id, name) {
    const file = (ending) => join(root, id, name.replace(/order$/, ending))
    fs.renameSync(file("order"), file("taken"))
    const order = parse(fs.readFileSync(file("taken"), "utf8"))
    const isDone = Date.now() < order.until * 1000 && (await obey(id, order).catch(() => false))
    fs.renameSync(file("taken"), file(isDone ? "done" : "stale"))
  }

  async function collect(id) {
    const names = fs.readdirSync(join(root, id)).filter((name) => name.endsWith(".order"))
    await Promise.allSettled(names.map((name) => take(id, name)))
  }

  return {
    async open(id) {
      if (watchers.has(id) || !/^[\w-]+$/.test(id)) return
      fs.mkdirSync(join(root, id), { recursive: true, mode: 0o700 })
      const watcher = fs.watch(join(root, id), { persistent: false }, () => collect(id).catch(() => {}))
      watchers.set(id, watcher.on("error", () => {}))
    },
    async close() {
      for (const [id, watcher] of watchers) {
        watcher.close()
        fs.rmSync(join(root, id), { recursive: true, force: true })
      }
    },
  }
}

/** What both versions share. No failure here may reach OpenCode. */
function reporter(cwd, describe) {
  const sessions = new Map()
  let queue = Promise.resolve()

  function session(id) {
    if (!sessions.has(id)) sessions.set(id, { notes: [] })
    return sessions.get(id)
  }

  /** A subagent's subagent is credited to the session on the screen. */
  function top(id) {
    const { parentID } = session(id)
    return parentID ? top(parentID) : id
  }

  function payload(id, event, more) {
    const known = session(id)
    const { parentID, title, agent, said, model, spent, limit } = known
    known.spent = undefined
    return JSON.stringify({
      session_id: id,
      cwd,
      hook_event_name: event,
      parent_id: parentID && top(id),
      session_title: title?.startsWith("New session - ") ? undefined : title,
      agent_type: agent,
      last_assistant_message: said,
      model: model?.modelID,
      tokens: spent && [...spent, limit ?? 0],
      ...more,
    })
  }

  function call(id, event, more) {
    const run = (resolve) => {
      const child = execFile(PROGRAM, ARGS, OPTIONS, (_, output) => resolve(parse(output)))
      child.stdin.on("error", () => {}).end(payload(id, event, more))
    }
    return (queue = queue.then(() => new Promise(run)).catch(() => ({})))
  }

  async function report(id, event, more) {
    const known = session(id)
    if (!known.started) {
      known.started = true
      const info = await describe(id).catch(() => undefined)
      Object.assign(known, { parentID: info?.parentID, title: info?.title })
      const source = known.followsAnother ? "clear" : "startup"
      const answer = await call(id, "SessionStart", { source })
      known.greeting = answer.hookSpecificOutput?.additionalContext
    }
    if (event === "UserPromptSubmit") known.notes = []
    const answer = await call(id, event, more)
    const note = answer.hookSpecificOutput?.additionalContext
    if (note) known.notes.push(note)
    return answer
  }

  return {
    session,
    report,
    reportNow: (id, event, more) =>
      parse(spawnSync(PROGRAM, ARGS, { ...OPTIONS, input: payload(id, event, more) }).stdout),
    tool: (id, event, name, input, call, failed) =>
      report(id, event, { tool_name: name, tool_input: gist(name, input), tool_use_id: call, failed }),
    told: (id) => [session(id).greeting, ...session(id).notes].filter(Boolean),
    notice(type, id, about) {
      if (WAITING.includes(type)) return report(id, "Notification", request(about))
      if (ANSWERED.includes(type)) return report(id, "Answered", { tool_use_id: about.requestID })
      if (!session(id).started) return
      if (type === "session.compacted") return report(id, "PostCompact")
      if (type === "session.deleted") return report(id, "SessionEnd")
    },
    count(id, { input = 0, output = 0, reasoning = 0, cache } = {}) {
      const [spentIn, spentOut] = session(id).spent ?? [0, 0]
      const context = input + (cache?.read ?? 0) + (cache?.write ?? 0)
      session(id).spent = [spentIn + context, spentOut + output + reasoning, context]
    },
    drained: () => queue,
  }
}

async function server({ client, directory }) {
  const oa = reporter(directory, async (id) => (await client.session.get({ path: { id } })).data)
  const busy = new Set()
  const asked = new Map()
  const mail = mailboxes(obey)
  let onScreen

  /** Answers a request, or wakes or interrupts a session. Returns whether OpenCode took it. */
  async function obey(id, order) {
    if (order.interrupt) return busy.has(id) && !(await client.session.abort({ path: { id } })).error
    if (order.wake) {
      const { agent, model, variant } = oa.session(id)
      const body = { agent, model, variant, parts: [{ type: "text", text: order.wake }] }
      return !busy.has(id) && !(await client.session.promptAsync({ path: { id }, body })).error
    }
    const about = asked.get(order.call)
    const { cwd = directory, ...seen } = order.shown ?? {}
    if (!about || cwd !== directory || JSON.stringify(shown(about)) !== JSON.stringify(seen)) return false
    if (order.folder && !(commandOf(about) ?? about.metadata?.filepath)) return false // A rule needs all of it.
    const bodies = {
      allow: { reply: "once" },
      refuse: { reply: "reject", message: order.reason || undefined },
      choose: { answers: [[order.shown.options[order.option]]] },
    }
    // The plugin's client has no methods for these two endpoints.
    const url = `/${about.questions ? "question" : "permission"}/${about.id}/reply`
    const headers = { "Content-Type": "application/json" }
    return !(await client._client.post({ url, headers, body: bodies[order.verdict] })).error
  }

  /** A screen that reopens a session ignores `--prompt`, so `oa dispatch --resume` leaves it here. */
  async function carryOn({ id, text }, chosen) {
    const { data } = await client.session.messages({ path: { id } })
    const { agent, model, variant } = data.findLast(({ info }) => info.role === "user")?.info ?? {}
    const [, providerID, modelID] = /^([^/]+)\/(.+)/.exec(chosen ?? "") ?? []
    const isOther = modelID && (providerID !== model?.providerID || modelID !== model?.modelID)
    const using = isOther ? { model: { providerID, modelID } } : { model, variant }
    await client.session.promptAsync({ path: { id }, body: { agent, ...using, parts: [{ type: "text", text }] } })
  }
  const resumed = parse(process.env.OA_RESUMED)
  const chosenModel = process.env.OA_MODEL
  delete process.env.OA_RESUMED
  delete process.env.OA_MODEL
  if (resumed.id) setTimeout(() => carryOn(resumed, chosenModel).catch(() => {}))

  // Without the agent, a prompt would move a planning session to one that edits files.
  function sendOn(id, text, noReply) {
    const { agent, model, variant } = oa.session(id)
    oa.session(id).nudge = text
    const body = { agent, model, variant, noReply, parts: [{ type: "text", text }] }
    return client.session[noReply ? "prompt" : "promptAsync"]({ path: { id }, body }).catch(() => {})
  }

  // 1.x has no stop hook, and `opencode run` exits on idle. So the answer is fetched
  // synchronously, which holds the turn open until our message is on its way.
  function stopping(id) {
    const known = oa.session(id)
    if (!known.started || known.failed) return
    const children = [...busy].filter((other) => oa.session(other).parentID === id)
    known.unheard = oa.reportNow(id, "Stop", { background_tasks: children }).reason
    if (known.unheard) return sendOn(id, known.unheard, true)
  }

  return {
    dispose: () => Promise.allSettled([mail.close(), oa.drained()]),
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const known = oa.session(sessionID)
      const prompt = parts.find((part) => part.type === "text")?.text
      if (prompt && prompt === known.nudge) return
      const { agent, model, variant } = message
      Object.assign(known, { agent, model, variant, failed: false, said: undefined })
      // `/new` sends no event. Its sign is a new session while the last one is idle.
      known.followsAnother = known.isNew && onScreen && !busy.has(onScreen) && !SERVES_MANY
      await oa.report(sessionID, "UserPromptSubmit", { prompt })
      if (known.parentID) return
      onScreen = sessionID
      await mail.open(sessionID).catch(() => {})
    },
    "chat.params": async ({ sessionID, agent, model }) => {
      const known = oa.session(sessionID)
      known.unheard = undefined
      if (agent === known.agent) known.limit = model?.limit?.context
    },
    "experimental.chat.system.transform": async ({ sessionID }, { system }) => {
      if (sessionID) system.push(...oa.told(sessionID))
    },
    "experimental.text.complete": async ({ sessionID }, { text }) => {
      oa.session(sessionID).said = text
    },
    "shell.env": async ({ sessionID }, { env }) => {
      if (sessionID) Object.assign(env, { OA_SESSION: sessionID, OA_ACTOR: "opencode" })
    },
    "tool.execute.before": async ({ sessionID, tool, callID }, { args }) => {
      const folder = typeof args?.workdir === "string" ? resolvePath(directory, args.workdir) : directory
      if (folder !== directory) workdirs.set(callID, folder)
      if (typeof args?.command === "string") commands.set(callID, args.command)
      await oa.tool(sessionID, "PreToolUse", tool, args, callID)
    },
    "tool.execute.after": async ({ sessionID, tool, callID, args }, result) => {
      workdirs.delete(callID)
      commands.delete(callID)
      await oa.tool(sessionID, "PostToolUse", tool, args, callID, hasFailed(result?.metadata))
    },
    event: async ({ event: { type, properties: about } }) => {
      const id = about?.sessionID ?? about?.part?.sessionID ?? about?.info?.id
      if (!id) return
      const known = oa.session(id)
      if (type === "message.part.updated") {
        if (about.part.type !== "step-finish") return
        oa.count(id, about.part.tokens)
        if (about.part.reason === "stop") await stopping(id)
        else if (known.started) await oa.report(id, "Spent") // Now, in case it is killed.
      } else if (type === "session.created") {
        known.isNew = !about.info.parentID
      } else if (type === "session.status") {
        busy[about.status.type === "idle" ? "delete" : "add"](id)
        const { next, message } = about.status
        // It waits out a usage limit by itself, and that wait is the only sign of one.
        if (known.started && next > Date.now() + LONG_RETRY) await oa.report(id, "StopFailure", { error: message, retry_at: Math.round(next) })
      } else if (type === "session.updated") {
        known.title = about.info.title
      } else if (type === "session.error") {
        Object.assign(known, { failed: true, unheard: undefined })
        const { name, data } = about.error ?? {}
        const event = name === "MessageAbortedError" ? "Interrupt" : "StopFailure"
        oa.reportNow(id, event, { error: data?.message ?? name })
      } else if (type === "session.idle" && !known.unheard) {
        if (known.started) await oa.report(id, "Idle")
      } else if (type === "session.idle") {
        // The turn ended before it saw our message.
        known.unheard = undefined
        await sendOn(id, "Carry on with the TODO list above.", false)
      } else {
        if (WAITING.includes(type)) asked.set(about.id, about)
        if (ANSWERED.includes(type)) asked.delete(about.requestID)
        await oa.notice(type, id, about)
      }
    },
  }
}

async function setup(context) {
  if (!context.session?.hook) return
  const directory = context.location?.directory ?? process.cwd()
  const oa = reporter(directory, (sessionID) => context.session.get({ sessionID }))

  async function lastWords(sessionID) {
    const messages = await context.session.context({ sessionID })
    const parts = messages.findLast((message) => message.type === "assistant")?.content
    return parts?.findLast((part) => part.type === "text")?.text
  }

  await context.session.hook("prompt", async ({ sessionID, prompt }) => {
    await oa.report(sessionID, "UserPromptSubmit", { prompt: prompt.text })
  })
  await context.session.hook("context", ({ sessionID, agent, system }) => {
    oa.session(sessionID).agent = agent
    system.push(...oa.told(sessionID).map((text) => ({ type: "text", text })))
  })
  // The shell's hook does not say whose command it is, so we go by the calls in flight.
  const calls = new Map()
  await context.tool.hook("execute.before", ({ id, sessionID, input }) => {
    if (input?.command) calls.set(id, { sessionID, command: input.command })
  })
  await context.shell?.hook("create.before", ({ command, env }) => {
    const same = [...calls.values()].filter((call) => call.command === command)
    const [id, rival] = new Set(same.map((call) => call.sessionID))
    if (id && !rival) Object.assign(env, { OA_SESSION: id, OA_ACTOR: "opencode" })
  })
  await context.tool.hook("execute.after", async ({ id, sessionID, tool, input, status, result }) => {
    calls.delete(id)
    if (status !== "completed") return
    const given = result?.metadata?.status === "running" ? { ...input, background: true } : input
    await oa.tool(sessionID, "PostToolUse", tool, given, undefined, hasFailed(result?.metadata))
  })
  // A synthetic message runs in the same turn, so the agent and the model stay.
  await context.session.hook("experimental.idle", async ({ sessionID, background }) => {
    oa.session(sessionID).said = await lastWords(sessionID).catch(() => undefined)
    const { reason } = await oa.report(sessionID, "Stop", { background_tasks: background })
    if (reason) await context.session.synthetic({ sessionID, text: reason })
  })

  const stop = new AbortController()
  async function listen() {
    for await (const { type, data } of context.event.subscribe({ signal: stop.signal })) {
      const id = data?.sessionID ?? data?.form?.sessionID
      if (!id || !oa.session(id).started) continue
      if (type === "session.renamed") oa.session(id).title = data.title
      else if (type === "session.execution.interrupted") oa.reportNow(id, "Interrupt")
      else if (type === "session.execution.failed") oa.reportNow(id, "StopFailure", { error: data.error?.message })
      else await oa.notice(type, id, data)
    }
  }
  listen().catch(() => {})
  return () => stop.abort()
}

export default { id: "oa", server, setup }
