import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { execa } from "execa";
import { ROOT, setUp } from "../support/cortex.ts";
import { call, callsTool, says } from "../support/model.ts";

test("--version prints the package's version", async () => {
  const { version } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  expect(await (await setUp()).run(["--version"])).toMatchObject({ stdout: version, stderr: "", exitCode: 0 });
});

test("-p prints the answer on stdout and the tool calls on stderr, and a full log is rotated", async () => {
  const { run, workspace, home } = await setUp({
    homeFiles: { "logs/cortex.log": "x".repeat(5 << 20) },
    model: [{ text: ["Writing."], calls: [call("write", { file_path: "a", content: "x" })] }, says("Written.")],
  });
  expect(await run(["-p", "Write a", "--bypass"])).toMatchObject({
    stdout: "Writing.\nWritten.",
    stderr: "• Write a",
    exitCode: 0,
  });
  expect(workspace.read("a")).toBe("x");
  expect(readdirSync(home.path("logs")).sort()).toEqual(["cortex.log", "cortex.log.1"]);
  expect(home.read("logs/cortex.log")).toMatch(/^20.*stopping/s);
});

test("-p refuses what would need approval, and lets no escape sequence through a title", async () => {
  const { run, workspace } = await setUp({ model: [callsTool("bash", { command: "touch x # \u001b[2J" })] });
  const { stderr } = await run(["-p", "Touch x"]);
  expect(stderr).toMatch(/^• touch x # \\u001b\[2J\n.*--bypass/);
  expect(workspace.has("x")).toBe(false);
});

test.each([
  [["-p", "Hello"], "No model source is set up. Set ANTHROPIC_API_KEY"],
  [["-p", ""], "The prompt is empty"],
  [["acp", "serve", "-w", "missing"], "--workdir must be a folder that exists"],
  [["setup", "emacs"], "zed, jetbrains, neovim"],
  [["Fix", "the", "tests"], "use -p"],
  [["docter", "--json"], "Did you mean doctor?"],
  [["mpc", "list"], "Did you mean mcp?"],
  [[], "A session needs a terminal"],
  [["-p", "Hello", "--max-turns", "none"], "Give a whole number"],
  [["-p", "Hello", "--agent", "other", "--disallowed-tools", "bash"], "cannot be used with"],
  [["-p", "Hello", "--continue"], "No session has been held in"],
])("%j fails and says why", async (args, words) => {
  const { run } = await setUp({ dialect: "none" });
  expect(await run(args)).toMatchObject({ stdout: "", stderr: expect.stringContaining(words), exitCode: 1 });
});

test("each editor's entry has the same command, which starts a working agent with an empty PATH", async () => {
  const { run, connect, model } = await setUp({ files: { a: "" }, model: [callsTool("bash", { command: "ls" })] });
  const entryFor = async (name) => (await run(["setup", name, "-m", "chosen"])).stdout;
  const [zed, jetbrains, neovim] = await Promise.all(["zed", "jetbrains", "neovim"].map(entryFor));
  const commandIn = (json) => {
    const { command, args } = JSON.parse(json).agent_servers.cortex;
    return [command, ...args];
  };
  const command = commandIn(zed);
  expect([commandIn(jetbrains), JSON.parse(`[${/default = \{ (.*) \} \}/.exec(neovim)[1]}]`)]).toEqual([
    command,
    command,
  ]);
  const editor = await connect({ command, env: { PATH: "" } });
  await editor.open();
  await editor.prompt();
  expect([model.results, model.requests[0].body.model]).toEqual([["a\n"], "chosen"]);
});

test.each([
  ["before", (flags) => [...flags, "setup", "zed"]],
  ["after", (flags) => ["setup", "zed", ...flags]],
])("an entry keeps the options given %s the command", async (_, line) => {
  const { run, workspace } = await setUp({ files: { "mine.js": "" } });
  const flags = (module) => ["--private", "--disallowed-tools", "bash", "--proxy", module, "--no-default-proxies"];
  const { stdout } = await run(line(flags("mine.js")));
  expect(JSON.parse(stdout).agent_servers.cortex.args.slice(3)).toEqual(flags(workspace.path("mine.js")));
});

test.each([
  ["runs the task", "openai", /^Done\.$/],
  [
    "with no model source says how to add one, and runs the scripted demo",
    "none",
    /ANTHROPIC_API_KEY.*SCRIPTED.*It now prints: Hello, world/s,
  ],
])("the first run %s", async (_, dialect, output) => {
  const { env, workspace } = await setUp({ dialect });
  const { stdout } = await execa(process.execPath, [join(ROOT, ".build/first-run.js"), "A task"], {
    cwd: workspace.root,
    env,
    extendEnv: false,
  });
  expect(stdout).toMatch(output);
});
