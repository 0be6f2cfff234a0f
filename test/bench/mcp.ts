/** The speed of the MCP host, on the built cortex. Each figure is a median, and what is compared is interleaved. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { execa } from "execa";
import { BIN } from "../support/demo.ts";
import { Editor } from "../support/editor.ts";
import { Folder } from "../support/folder.ts";
import { API_KEY, call, callsTools, ScriptedModel } from "../support/model.ts";
import { eventually } from "../support/signal.ts";

const node = (path, ...args) => ({ command: process.execPath, args: [join(import.meta.dirname, path), ...args] });
const official = (name) => node(`../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const copies = (count, entry) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`server${n}`, entry]));

const scratch = new Folder(mkdtempSync(join(tmpdir(), "cortex-bench-")));
const cwd = new Folder(scratch.path("project")).root;
const model = await new ScriptedModel().start();

const report = (figure, value, target = "none") => console.log(`${figure}, ${value}, ${target}`);

/** The median time of each piece of work, taken in turn, after some runs to warm up. */
async function mediansMs({ runs, warmUps }, ...works) {
  const samples = works.map(() => []);
  for (let run = -warmUps; run < runs; run++) {
    for (const [index, work] of works.entries()) {
      const startedMs = performance.now();
      const ownMs = await work();
      if (run >= 0) samples[index].push(typeof ownMs === "number" ? ownMs : performance.now() - startedMs);
    }
  }
  return samples.map((times) => times.toSorted((a, b) => a - b)[runs >> 1]);
}

function environmentWith(mcpServers) {
  const home = new Folder(mkdtempSync(scratch.path("home-")), { "mcp.json": { mcpServers } });
  return {
    HOME: scratch.root,
    CORTEX_HOME: home.root,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
  };
}

const run = (env, ...args) => execa(process.execPath, args, { cwd, env, extendEnv: false });

async function sessionWith(mcpServers) {
  const editor = new Editor([process.execPath, BIN, "acp", "serve", "--bypass"], {
    cwd,
    env: environmentWith(mcpServers),
  });
  await editor.request("initialize", { protocolVersion: 1 });
  const { sessionId } = await editor.open();
  await eventually(async () =>
    (await editor.request("_cortex/mcp", { sessionId })).servers.every(({ status }) => status === "connected"),
  );
  return editor;
}

/** Up to the list of its tools, as any client must. */
async function bareClient(entry) {
  const client = new Client({ name: "bare", version: "1" });
  await client.connect(new StdioClientTransport({ ...entry, cwd, stderr: "ignore" }));
  await client.listTools();
  return client;
}

/** What one more call adds to a turn: permission check, synced intent, logs, updates to the editor, and all hops. */
async function callOverhead() {
  const [editor, client] = [
    await sessionWith({ it: official("everything") }),
    await bareClient(official("everything")),
  ];
  const input = { message: "hello" };
  const turnWith = (calls) => async () => {
    await editor.open();
    model.script = [callsTools(...Array(calls).fill(call("mcp__it__echo", input)))];
    const before = model.requests.length;
    await editor.prompt();
    if (model.results.at(-1) !== "Echo: hello") throw new Error(model.results.at(-1));
    return model.requests[before + 1].atMs - model.requests[before].atMs;
  };
  const CALLS = 50;
  const bare = async () => {
    for (let count = 0; count < CALLS; count++) await client.callTool({ name: "echo", arguments: input });
  };
  const [oneMs, moreMs, bareMs] = await mediansMs({ runs: 21, warmUps: 5 }, turnWith(1), turnWith(1 + CALLS), bare);
  report("A call with the bare SDK", `${(bareMs / CALLS).toFixed(2)} ms`);
  report("A call through cortex adds", `${((moreMs - oneMs - bareMs) / CALLS).toFixed(2)} ms`, "under 2 ms");
  await Promise.all([editor.quit(), client.close()]);
}

async function start(count, target) {
  const servers = copies(count, official("memory"));
  const env = environmentWith(servers);
  const bare = async () => {
    const clients = await Promise.all(Object.values(servers).map(bareClient));
    await Promise.all(clients.map((client) => client.close()));
  };
  const [bareMs, ms] = await mediansMs({ runs: 5, warmUps: 1 }, bare, () => run(env, BIN, "mcp", "start"));
  report(`Starting ${count} servers bare`, `${bareMs.toFixed(0)} ms`);
  report(`mcp start on ${count} servers`, `${(ms / bareMs).toFixed(2)}x`, target);
}

async function turns() {
  const editors = [
    await sessionWith({}),
    await sessionWith({ big: node("unruly.js", "many") }),
    await sessionWith(copies(50, node("unruly.js"))),
  ];
  const [none, tools, servers] = await mediansMs(
    { runs: 101, warmUps: 30 },
    ...editors.map((editor) => () => editor.prompt()),
  );
  report("A turn with no server", `${none.toFixed(2)} ms`);
  report("A turn with 1000 tools", `${tools.toFixed(2)} ms`, "as with none");
  report("A turn with 50 servers", `${servers.toFixed(2)} ms`);
  const { stdout } = await execa("ps", ["-o", "rss=", "-p", `${(await editors[2].actor("mcp:server0")).pid}`]);
  report("The host process with 50 servers", `${Math.round(Number(stdout) / 1024)} MB`);
  await Promise.all(editors.map((editor) => editor.quit()));
}

async function list() {
  const env = environmentWith(copies(20, official("memory")));
  scratch.write("empty.cjs", "");
  const [emptyMs, ms] = await mediansMs(
    { runs: 31, warmUps: 2 },
    () => run(env, scratch.path("empty.cjs")),
    () => run(env, BIN, "mcp", "list"),
  );
  report("An empty Node start", `${emptyMs.toFixed(0)} ms`);
  report("mcp list on 20 servers", `${(ms / emptyMs).toFixed(2)}x`, "at most 2x");
}

const PARTS = { call: callOverhead, start: () => start(20, "at most 1.2x"), turns, list };
try {
  for (const [name, part] of Object.entries(PARTS)) if ((process.argv[2] ?? name) === name) await part();
} finally {
  model.stop();
  rmSync(scratch.root, { recursive: true, force: true, maxRetries: 5 });
}
