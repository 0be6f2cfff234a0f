/** Every command, tool and slash command, on small inputs and on large ones. Each figure is a median. */
import { appendFileSync, mkdtempSync } from "node:fs";
import { execa } from "execa";
import { callsTool, ScriptedModel, says } from "../support/model.ts";
import { mediansMs, ms, report, setUp, times } from "./measure.ts";

const model = await new ScriptedModel().start();
const servers = Object.fromEntries(Array.from({ length: 50 }, (_, n) => [`server${n}`, { command: "true" }]));

async function commands() {
  const { run, env, home } = setUp({ model });
  const fifty = setUp({ homeFiles: { "mcp.json": { mcpServers: servers } } });
  const node = () => execa(process.execPath, ["-e", ""], { env, extendEnv: false });
  const compare = async (name, work, target?) => {
    const [bare, own] = await mediansMs({ runs: 9, warmUps: 2 }, node, work);
    report(name, `${ms(own)}, ${times(own, bare)} Node`, target);
  };
  await compare("cortex --version", () => run(["--version"]), "2×");
  await compare("cortex mcp list", () => run(["mcp", "list"]), "2×");
  await compare("cortex mcp list, 50 servers", () => fifty.run(["mcp", "list"]), "2×");
  const lines = ["--help", "setup zed", "completion bash", "plugin list", "auth status", "conversations list"];
  for (const line of [...lines, "research list", "doctor", "-p Hello"])
    await compare(`cortex ${line}`, () => run(line.split(" "), { reject: false }));
  const uncached = () => ({ env: { ...env, XDG_CACHE_HOME: mkdtempSync(home.path("cache-")) } });
  await compare("cortex -p Hello, the first start after an install", () => run(["-p", "Hello"], uncached()));
}

async function tools() {
  const { workspace, connect } = setUp({ model });
  const editor = await connect("--bypass");
  const time = async (name, input, label, before = () => {}) => {
    const turn = async () => {
      await editor.open();
      await editor.prompt();
      await before();
      model.script = [callsTool(name, input)];
      const [wallMs] = await mediansMs({ runs: 1 }, () => editor.prompt());
      if (editor.toolCalls.at(-1).status !== "completed") throw new Error(`${name} failed: ${model.results.at(-1)}`);
      return wallMs;
    };
    report(`A new session's turn with ${name}, ${label}`, ms((await mediansMs({ runs: 3 }, turn))[0]));
  };
  const edit = (file_path, text, label) =>
    time("edit", { file_path, old_string: "needle", new_string: "thread" }, label, () =>
      workspace.write(file_path, text),
    );

  workspace.write("small.txt", "one needle\n");
  await time("read", { file_path: "small.txt" }, "one line");
  await time("glob", { pattern: "*.txt" }, "one file");
  await time("grep", { pattern: "needle" }, "one file");
  await time("bash", { command: "echo one" }, "one line");
  await edit("small.txt", "one needle\n", "one line");
  await edit("large.txt", `${"a line of hay\n".repeat(700_000)}needle\n`, "10 MB");

  for (let file = 0; file < 100_000; file++)
    workspace.write(`tree/${file % 1000}/${file}.ts`, `export const n${file} = 1;\n`);
  await time("glob", { pattern: "**/77777.ts" }, "one of 100,000 files");
  await time("glob", { pattern: "**/*.ts" }, "all of them");
  await time("grep", { pattern: "n77777" }, "one of 100,000 files");
  await time("grep", { pattern: "export" }, "all of them");

  const megabyte = `${"2027-01-01 INFO a request was served".padEnd(99, ".")}\n`.repeat(10_000);
  for (let size = 0; size < 200; size++) appendFileSync(workspace.path("server.log"), megabyte);
  await time("read", { file_path: "server.log" }, "the start of 200 MB");
  await time("read", { file_path: "server.log", offset: 1_999_000 }, "the end of 200 MB");
  await time("grep", { pattern: "ERROR", path: "server.log" }, "200 MB");
  await time("bash", { command: "cat server.log" }, "200 MB of output");
  await editor.quit();
}

async function conversation(label, turns) {
  const { connect, run } = setUp({ model, settings: { model: { contextWindow: 1_000_000 } } });
  const editor = await connect("--bypass");
  editor.handlers["session/request_permission"] = ({ options }) => ({
    outcome: { outcome: "selected", optionId: options[0].optionId },
  });
  const { sessionId } = await editor.open();
  model.script = Array(turns).fill(says("A long answer. ".repeat(333)));
  for (let turn = 0; turn < turns; turn++) await editor.prompt();
  const time = async (name, work, runs = 3) => report(`${name}, ${label}`, ms((await mediansMs({ runs }, work))[0]));
  const say = (text, runs?) => time(text, () => editor.prompt(text, sessionId), runs);

  await time("A turn", () => editor.prompt(), 9);
  for (const command of ["/help", "/status", "/mcp", "/model", "/skill list", "/research list", "/rewind"])
    await say(command);
  await say("/tangent", 4);
  await time("session/fork", () => editor.open("fork", { sessionId }));
  await time("session/load", () => editor.open("load", { sessionId }));
  await time("cortex conversations show", () => run(["conversations", "show", sessionId]));
  await say("/compact", 1);
  await say("/wipe-session", 1);
  await editor.quit();
}

await commands();
await tools();
await conversation("after two turns", 2);
await conversation("with 1 MB of history", 200);
process.exit();
