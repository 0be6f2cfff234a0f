// A tiny MCP stdio server with one tool, `ping`, which answers "pong-<word>".
//   ok        exits when its stdin closes, as servers should
//   stubborn  keeps running when its stdin closes
//   hang      never answers
import { createInterface } from "node:readline";

const mode = process.argv[2];
const inputSchema = { type: "object", properties: { word: { type: "string" } }, required: ["word"] };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "bench", version: "1.0.0" },
  }),
  ping: () => ({}),
  "tools/list": () => ({ tools: [{ name: "ping", description: "Answers with pong.", inputSchema }] }),
  "tools/call": (params) => ({ content: [{ type: "text", text: `pong-${params.arguments.word}` }] }),
};

if (mode === "stubborn") setTimeout(() => {}, 600_000);
createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (mode === "hang" || id === undefined) return;
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
