// An extension for pi, such as a user might have, that asks before each shell command.
export default function (pi) {
  pi.on("tool_call", async ({ toolName, input }, context) => {
    if (toolName !== "bash" || (await context.ui.confirm(`May it run ${input.command}?`, ""))) return
    return { block: true, reason: "Refused" }
  })
}
