// Written by `oa setup pi`; run that again to update it, or with --remove.
// Reports pi's sessions to oa, and gives pi a TODO tool. No failure here may reach pi.
import { execFile } from "node:child_process"
import fs from "node:fs"
import { homedir } from "node:os"
import { isAbsolute, join } from "node:path"

const [PROGRAM, ...LEAD] = ["oa"]
const ARGS = [...LEAD, "hook", "pi"]
const MAIN_INPUTS = ["command", "path", "pattern", "url", "query"]
// For these reasons, a new session takes the place of the last one and carries on its work.
const REPLACING = ["new", "fork"]
const MARKS = { pending: " ", in_progress: ">", completed: "x", cancelled: "-", blocked: "!" }

const TODO_TOOL = {
  name: "todo_write",
  label: "TODO list",
  description:
    "Replace your TODO list, which the user can see. Send the whole list each time. " +
    "Keep one item in_progress, and mark each one completed as soon as it is.",
  promptSnippet: "Keep a TODO list for work that has several steps",
  parameters: {
    type: "object",
    required: ["todos"],
    properties: {
      todos: {
        type: "array",
        items: {
          type: "object",
          required: ["content", "status"],
          properties: { content: { type: "string" }, status: { type: "string", enum: Object.keys(MARKS) } },
        },
      },
    },
  },
  async execute(_call, { todos }) {
    const lines = todos.map(({ content, status }) => `[${MARKS[status]}] ${content}`)
    return { content: [{ type: "text", text: lines.join("\n") || "The list is empty." }], details: {} }
  },
}

/** Returns what `action` returns, or undefined if it throws. */
function attempt(action) {
  try {
    return action()
  } catch {
    return undefined
  }
}

function textOf({ content }) {
  return typeof content === "string" ? content : content.findLast(({ type }) => type === "text")?.text
}

function newsIn(reply) {
  return reply.hookSpecificOutput?.additionalContext
}

/** A tool call as a hook reports it, with only the input that says what it does. */
function toolCall({ toolName, toolCallId, input, isError }) {
  const key = MAIN_INPUTS.find((each) => typeof input?.[each] === "string")
  const gist = key ? { [key]: input[key] } : {}
  const isNewList = toolName === TODO_TOOL.name && isError === false
  return { tool_name: toolName, tool_use_id: toolCallId, tool_input: isNewList ? input : gist, failed: isError }
}

/** Takes orders from oa's dashboard, through a folder in the user's state. Returns what closes it. */
function openMailbox(id, obey) {
  if (!/^[\w-]+$/.test(id)) return
  const given = process.env.XDG_STATE_HOME ?? ""
  const folder = join(isAbsolute(given) ? given : join(homedir(), ".local/state"), "oa/mailboxes", id)

  function take(name) {
    const file = (ending) => join(folder, name.replace(/order$/, ending))
    fs.renameSync(file("order"), file("taken"))
    const order = JSON.parse(fs.readFileSync(file("taken"), "utf8"))
    const isDone = Date.now() < order.until * 1000 && obey(order)
    fs.renameSync(file("taken"), file(isDone ? "done" : "stale"))
  }

  function collect() {
    for (const name of fs.readdirSync(folder)) if (name.endsWith(".order")) attempt(() => take(name))
  }

  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  const watcher = fs.watch(folder, { persistent: false }, () => attempt(collect)).on("error", () => {})
  return () => {
    watcher.close()
    fs.rmSync(folder, { recursive: true, force: true })
  }
}

export default function (pi) {
  let queue = Promise.resolve()
  let closeMailbox, lastReply, isAsking, hasReportedPrompt

  /** Runs `oa hook`, after any earlier call has ended, and returns its reply. */
  function report(context, event, more) {
    const payload = JSON.stringify({
      hook_event_name: event,
      session_id: context.sessionManager.getSessionId(),
      session_title: context.sessionManager.getSessionName(),
      transcript_path: context.sessionManager.getSessionFile(),
      cwd: context.cwd,
      model: context.model?.id,
      ...more,
    })
    const run = (resolve) => {
      const finish = (_error, output) => resolve(attempt(() => JSON.parse(output)) ?? {})
      const child = execFile(PROGRAM, ARGS, { timeout: 10000, encoding: "utf8" }, finish)
      child.stdin.on("error", () => {}).end(payload)
    }
    return (queue = queue.then(() => new Promise(run)).catch(() => ({})))
  }

  /** Gets the news in a hook's reply to the model, before its next step. */
  function passOn(reply) {
    const content = newsIn(reply)
    if (content) pi.sendMessage({ customType: "oa", content, display: true }, { deliverAs: "steer" })
  }

  pi.on("session_start", async ({ reason }, context) => {
    // The project and the user may each have a copy of this extension.
    if (!pi.getAllTools().some(({ name }) => name === TODO_TOOL.name)) pi.registerTool(TODO_TOOL)
    const obey = (order) => {
      if (order.wake && context.isIdle()) pi.sendUserMessage(order.wake)
      else if (order.interrupt && !context.isIdle()) context.abort()
      else return false
      return true
    }
    closeMailbox = attempt(() => openMailbox(context.sessionManager.getSessionId(), obey))
    await report(context, "SessionStart", { source: REPLACING.includes(reason) ? "clear" : reason })
  })

  pi.on("session_shutdown", async ({ reason }, context) => {
    attempt(closeMailbox)
    if (reason === "reload") return
    await report(context, "SessionEnd", { reason: REPLACING.includes(reason) ? "clear" : reason })
  })

  pi.on("before_agent_start", async ({ prompt, systemPromptOptions }, context) => {
    const file = join(context.cwd, ".pi/oa.md")
    const instructions = context.isProjectTrusted() && attempt(() => fs.readFileSync(file, "utf8"))
    if (instructions) systemPromptOptions.sections.task_board = instructions
    hasReportedPrompt = prompt !== undefined
    const content = newsIn(await report(context, "UserPromptSubmit", { prompt }))
    if (content) return { message: { customType: "oa", content, display: false } }
  })

  // A prompt that was typed during a turn joins it later, with no `before_agent_start`.
  pi.on("message_start", async ({ message }, context) => {
    if (message.role !== "user") return
    if (!hasReportedPrompt) passOn(await report(context, "UserPromptSubmit", { prompt: textOf(message) }))
    hasReportedPrompt = false
  })

  pi.on("tool_call", async (event, context) => {
    await report(context, "PreToolUse", toolCall(event))
  })

  pi.on("tool_result", async (event, context) => {
    passOn(await report(context, "PostToolUse", toolCall(event)))
  })

  // pi itself never asks, but another extension may open a dialog in the middle of a turn.
  pi.on("ui_prompt_start", async ({ title }, context) => {
    isAsking = !context.isIdle()
    if (isAsking) await report(context, "Notification", { tool_name: "dialog", tool_input: title && { prompt: title } })
  })

  pi.on("ui_prompt_end", async (_event, context) => {
    if (isAsking && !context.isIdle()) await report(context, "Answered", { tool_name: "dialog" })
  })

  pi.on("session_compact", async (_event, context) => {
    await report(context, "PostCompact")
  })

  pi.on("message_end", ({ message }) => {
    if (message.role === "assistant") lastReply = message
  })

  pi.on("agent_before_settle", async (event, context) => {
    if (event.continue || event.outcome !== "completed") return
    const { reason } = await report(context, "Stop", { last_assistant_message: lastReply && textOf(lastReply) })
    if (!reason) return
    const nudge = { type: "custom_message", customType: "oa", content: reason, display: true }
    return { entries: [...event.entries, nudge], continue: true }
  })

  pi.on("agent_settled", async ({ aborted }, context) => {
    if (aborted) await report(context, "Interrupt")
    else if (lastReply?.stopReason === "error") await report(context, "StopFailure", { error: lastReply.errorMessage })
  })
}
