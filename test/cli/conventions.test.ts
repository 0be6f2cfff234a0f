import { chmodSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { execa } from "execa";
import { BIN, setUp } from "../support/cortex.ts";

test("every command's help has examples", async () => {
  const { run } = await setUp();
  const lacking = async (path) => {
    const { stdout } = await run([...path, "--help"]);
    const commands = /\nCommands:\n(.*?)(\n\n|$)/s.exec(stdout)?.[1].match(/(?<=^ {2})(?!help)[\w-]+/gm) ?? [];
    const below = await Promise.all(commands.map((name) => lacking([...path, name])));
    return [...(stdout.includes("Examples:\n  cortex") ? [] : [path.join(" ")]), ...below.flat()];
  };
  expect(await lacking([])).toEqual([]);
});

test("bash completes commands, options and their values", async () => {
  const mcpServers = { memory: { command: "unused" } };
  const { run, env } = await setUp({ homeFiles: { "mcp.json": { mcpServers } } });
  const { stdout: script } = await run(["completion", "bash"]);
  const lines = [
    "conv",
    "conversations ''",
    "-m x conversations list --a",
    "--output-format s",
    "setup z",
    "mcp start m",
    "-w ''",
  ];
  const tries = lines.map(
    (line) => `COMP_WORDS=("$0" ${line}); COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _cortex; echo "> \${COMPREPLY[*]}"`,
  );
  const { stdout } = await execa("bash", ["-c", [script, ...tries].join("\n"), BIN], {
    env,
    extendEnv: false,
    stdin: "ignore",
  });
  expect(stdout.split("\n")).toEqual([
    "> conversations",
    "> list show delete help",
    "> --all",
    "> stream-json",
    "> zed",
    "> memory",
    "> ",
  ]);
});

test("doctor passes a sound installation, and names each fault of a broken one with its fix", async () => {
  const { run, env, user, home } = await setUp({ homeFiles: { "settings.json": { credentials: { store: "file" } } } });
  user.write(".config/zed/settings.json", `// Mine\n${(await run(["setup", "zed"])).stdout}`);
  user.write("ours/.keep", "");
  user.link("ours/cortex", BIN);
  const sound = await run(["doctor", "--json"], { env: { ...env, PATH: `${user.path("ours")}:/bin` } });
  expect([sound.exitCode, ...JSON.parse(sound.stdout).map(({ check, level }) => `${level} ${check}`)]).toEqual([
    0,
    ...["Node", "Configuration", "Model source", "Keychain", "MCP servers", "Editors", "PATH"].map((it) => `ok ${it}`),
  ]);

  home.write("permissions.json", '{\n  "allow": [read]\n}');
  home.write("mcp.json", { mcpServers: { broken: { command: "no-such-program" } } });
  user.write(".jetbrains/acp.json", {
    agent_servers: { old: { command: process.execPath, args: ["/gone/cortex.cjs"] } },
  });
  user.write("theirs/cortex", "#!/bin/sh\n");
  chmodSync(user.path("theirs/cortex"), 0o755);
  const PATH = `${user.path("theirs")}:${user.path("ours")}:/bin`;
  const { stdout, exitCode } = await run(["doctor"], { env: { ...env, PATH, OPENAI_API_KEY: "sk-wrong-0123456789" } });
  for (const finding of [
    /✗ Configuration +.*permissions\.json, line 2.*Correct the file/,
    /✗ Model source +.*OPENAI_API_KEY/,
    /✗ MCP servers +broken: .*no-such-program[\s\S]*cortex mcp disable broken/,
    /✗ Editors +.*\/gone\/cortex\.cjs, which is not there\.\n.*cortex setup jetbrains/,
    /! PATH +.*theirs\/cortex is another cortex, and comes first\.\n.*cortex-acp/,
  ]) {
    expect(stdout).toMatch(finding);
  }
  expect([exitCode, stdout.includes("sk-wrong")]).toEqual([1, false]);
});
