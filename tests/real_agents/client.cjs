// Runs scripts through the official TypeScript client, and prints its results as JSON.
//
//     node client.cjs PACKAGE_FOLDER OA SCRIPT...

const { createRequire } = require("node:module")

const [folder, oa, ...scripts] = process.argv.slice(2)
const load = createRequire(`${folder}/`)
const [clientModule, stdioModule] = folder.endsWith("/sdk")
  ? ["sdk/client/index.js", "sdk/client/stdio.js"]
  : ["client", "client/stdio"]
const { Client } = load(`@modelcontextprotocol/${clientModule}`)
const { StdioClientTransport } = load(`@modelcontextprotocol/${stdioModule}`)

async function main() {
  const client = new Client({ name: "tests", version: "1" })
  await client.connect(new StdioClientTransport({ command: oa, args: ["mcp", "--as", "tests"] }))
  await client.listTools() // From here on, it checks each result against the tool's declaration.
  const results = []
  for (const code of scripts) {
    results.push(await client.callTool({ name: "execute", arguments: { code } }))
  }
  await client.close()
  console.log(JSON.stringify(results))
}

main()
