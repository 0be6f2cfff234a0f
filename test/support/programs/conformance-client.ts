/**
 * The client that @modelcontextprotocol/conformance runs, with a server's address as its argument. It speaks no MCP
 * itself: it puts that address into the `mcp.json` of the built cortex, and has a session call each tool once.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { agreeableBrowser } from "../browser.ts";
import { BIN } from "../demo.ts";
import { Editor } from "../editor.ts";
import { Folder } from "../folder.ts";
import { API_KEY, callsTool, ScriptedModel } from "../model.ts";
import { eventually } from "../signal.ts";

const INPUTS = { add_numbers: { a: 2, b: 3 } };

const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const scratch = new Folder(mkdtempSync(join(tmpdir(), "cortex-conformance-")), {
  "home/mcp.json": { mcpServers: { subject: { url: process.argv[2], oauth: { client_id, client_secret } } } },
  "home/settings.json": { credentials: { store: "file" } },
});
const model = await new ScriptedModel().start();
const editor = new Editor([process.execPath, BIN, "acp", "serve", "--bypass"], {
  cwd: new Folder(scratch.path("project")).root,
  env: {
    HOME: scratch.root,
    CORTEX_HOME: scratch.path("home"),
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    XDG_CACHE_HOME: join(import.meta.dirname, "cache"),
    BROWSER: agreeableBrowser(scratch),
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
  },
});
editor.handlers["elicitation/create"] = () => ({ action: "accept", content: {} });

try {
  await editor.request("initialize", { protocolVersion: 1, clientCapabilities: { elicitation: { form: {} } } });
  const { sessionId } = await editor.open();
  const { error, toolNames } = await eventually(async () => {
    const [server] = (await editor.request("_cortex/mcp", { sessionId })).servers;
    return !/connecting/.test(server.status) && server;
  });
  model.script = toolNames.map((name) => callsTool(`mcp__subject__${name}`, INPUTS[name]));
  await editor.prompt();
  console.error(error ?? model.results.join("\n"));
  if (error || editor.toolCalls.some(({ status }) => status !== "completed")) process.exitCode = 1;
} finally {
  await editor.quit();
  model.stop();
  rmSync(scratch.root, { recursive: true, force: true, maxRetries: 5 });
}
