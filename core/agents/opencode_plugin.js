// Written by `oa setup opencode`; run that again to update it, or with --remove.
// Reports OpenCode's sessions to oa. `server` is the plugin for 1.x, and `setup` for 2.x.
import { execFile, spawnSync } from "node:child_process"

const [PROGRAM, ...LEAD] = ["oa"]
const ARGS = [...LEAD, "hook", "opencode"]
const OPTIONS = { timeout: 10000, encoding: "utf8" }
const WAITING = ["permission.asked", "permission.updated", "question.asked", "form.created"]
const ANSWERED = ["permission.replied", "question.replied", "question.rejected", "form.replied"]

function parse(output) {
  try {
    return JSON.parse(output) ?? {}
  } catch {
    return {}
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

  function payload(id, event, more) {
    const { parentID, title, agent, said } = session(id)
    return JSON.stringify({
      session_id: id,
      cwd,
      hook_event_name: event,
      parent_id: parentID,
      session_title: title?.startsWith("New session - ") ? undefined : title,
      agent_type: agent,
      last_assistant_message: said,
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
      known.greeting = (await call(id, "SessionStart")).hookSpecificOutput?.additionalContext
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
    tool: (id, name, input) =>
      report(id, "PostToolUse", { tool_name: name, tool_input: name === "todowrite" ? input : {} }),
    told: (id) => [session(id).greeting, ...session(id).notes].filter(Boolean),
    notice(type, id) {
      if (WAITING.includes(type)) return report(id, "Notification")
      if (ANSWERED.includes(type)) return report(id, "PostToolUse")
      if (type === "session.deleted" && session(id).started) return report(id, "SessionEnd")
    },
    drained: () => queue,
  }
}

async function server({ client, directory }) {
  const oa = reporter(directory, async (id) => (await client.session.get({ path: { id } })).data)
  const busy = new Set()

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
    dispose: oa.drained,
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const known = oa.session(sessionID)
      const prompt = parts.find((part) => part.type === "text")?.text
      if (prompt && prompt === known.nudge) return
      const { agent, model, variant } = message
      Object.assign(known, { agent, model, variant, failed: false, said: undefined })
      await oa.report(sessionID, "UserPromptSubmit", { prompt })
    },
    "chat.params": async ({ sessionID }) => {
      oa.session(sessionID).unheard = undefined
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
    "tool.execute.after": async ({ sessionID, tool, args }) => {
      await oa.tool(sessionID, tool, args)
    },
    event: async ({ event: { type, properties: about } }) => {
      const id = about?.sessionID ?? about?.part?.sessionID ?? about?.info?.id
      if (!id) return
      const known = oa.session(id)
      if (type === "message.part.updated") {
        if (about.part.type === "step-finish" && about.part.reason === "stop") await stopping(id)
      } else if (type === "session.status") {
        busy[about.status.type === "idle" ? "delete" : "add"](id)
      } else if (type === "session.updated") {
        known.title = about.info.title
      } else if (type === "session.error") {
        Object.assign(known, { failed: true, unheard: undefined })
        oa.reportNow(id, "StopFailure")
      } else if (type === "session.idle" && known.unheard) {
        // The turn ended before it saw our message.
        known.unheard = undefined
        await sendOn(id, "Carry on with the TODO list above.", false)
      } else {
        await oa.notice(type, id)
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
  await context.tool.hook("execute.after", async ({ id, sessionID, tool, input, status }) => {
    calls.delete(id)
    if (status === "completed") await oa.tool(sessionID, tool, input)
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
      else if (/^session\.execution\.(failed|interrupted)$/.test(type)) oa.reportNow(id, "StopFailure")
      else await oa.notice(type, id)
    }
  }
  listen().catch(() => {})
  return () => stop.abort()
}

export default { id: "oa", server, setup }
