/** The speed of the MCP host. Each figure is a median, and what is compared is interleaved. */
import { resolve } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { execa } from "execa";
import { call, callsTools, ScriptedModel } from "../support/model.ts";
import { eventually } from "../support/signal.ts";
import { mediansMs, ms, report, setUp, times } from "./measure.ts";

const CALLS = 50;

const node = (path, ...args) => ({ command: process.execPath, args: [resolve(path), ...args] });
const official = (name) => node(`node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const unruly = (...traits) => node(".build/unruly.js", ...traits);
const copies = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`server${n}`, entry]));

const model = await new ScriptedModel().start();
model.models = [{ id: "scripted", context_length: 1_000_000 }];
const worldWith = (mcpServers) => setUp({ model, homeFiles: { "mcp.json": { mcpServers } } });

async function sessionWith(mcpServers) {
  const editor = await worldWith(mcpServers).connect("--bypass");
  const { sessionId } = await editor.open();
  await eventually(async () =>
    (await editor.request("_cortex/mcp", { sessionId })).servers.every(({ status }) => status === "connected"),
  );
  return editor;
}

/** Up to the list of its tools, as any client must. */
async function bareClient(entry) {
  const client = new Client({ name: "bare", version: "1" });
  await client.connect(new StdioClientTransport({ ...entry, stderr: "ignore" }));
  await client.listTools();
  return client;
}

/** What one more call costs a turn: the permission check, a synced intent, the logs, the editor's updates, all hops. */
async function callOverhead() {
  const [editor, client] = await Promise.all([
    sessionWith({ it: official("everything") }),
    bareClient(official("everything")),
  ]);
  const input = { message: "hello" };
  const turnWith = (calls) => async () => {
    model.script = [callsTools(...Array(calls).fill(call("mcp__it__echo", input)))];
    await editor.prompt();
    if (model.results.at(-1) !== "Echo: hello") throw new Error(model.results.at(-1));
    const [asked, answered] = model.requests.splice(0).slice(-2);
    return answered.atMs - asked.atMs;
  };
  const bare = async () => {
    for (let count = 0; count < CALLS; count++) await client.callTool({ name: "echo", arguments: input });
  };
  const [one, more, direct] = await mediansMs({ runs: 15, warmUps: 5 }, turnWith(1), turnWith(1 + CALLS), bare);
  report("An MCP call with the bare SDK", ms(direct / CALLS));
  report("The same call through cortex adds", ms((more - one - direct) / CALLS), "under 2 ms");
  await Promise.all([editor.quit(), client.close()]);
}

async function start() {
  const servers = copies(20, official("memory"));
  const { run } = worldWith(servers);
  const bare = async () => {
    const clients = await Promise.all(Object.values(servers).map(bareClient));
    await Promise.all(clients.map((client) => client.close()));
  };
  const [direct, own] = await mediansMs({ runs: 5, warmUps: 1 }, bare, () => run(["mcp", "start"]));
  report("Starting 20 memory servers with the bare SDK", ms(direct));
  report("mcp start on the same", `${ms(own)}, ${times(own, direct)}`, "at most 1.2×");
}

async function turns() {
  const editors = [
    await sessionWith({}),
    await sessionWith({ big: unruly("many") }),
    await sessionWith(copies(50, unruly())),
  ];
  const prompts = editors.map((editor) => () => editor.prompt());
  const [none, tools, servers] = await mediansMs({ runs: 101, warmUps: 30 }, ...prompts);
  report("A turn with no MCP server", ms(none));
  report("A turn with 1,000 tools", `${ms(tools)}, ${times(tools, none)}`, "no slower");
  report("A turn with 50 servers", `${ms(servers)}, ${times(servers, none)}`);
  const { stdout } = await execa("ps", ["-o", "rss=", "-p", `${(await editors[2].actor("mcp:server0")).pid}`]);
  report("The MCP host process with 50 servers", `${Math.round(Number(stdout) / 1024)} MB`);
  await Promise.all(editors.map((editor) => editor.quit()));
}

for (const part of [callOverhead, start, turns]) await part();
model.stop();
