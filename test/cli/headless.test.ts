import { expect, test } from "@jest/globals";
import { setUp } from "../support/cortex.ts";
import { answersStatus, call, callsTool, says } from "../support/model.ts";

const jsonLines = (text) => text.split("\n").map((line) => JSON.parse(line));

test("stream-json gives each message as a line, with what was denied, and piped input is the context", async () => {
  const { run, model } = await setUp({
    files: { a: "alpha" },
    model: [
      { thinks: "Hm.", text: ["Look", "ing."], calls: [call("read", { file_path: "a" })] },
      callsTool("bash", { command: "touch b" }),
      says("It says alpha."),
    ],
  });
  const input = Buffer.from("\uFEFF파이프 text\r\n", "utf16le");
  const { stdout, exitCode } = await run(["-p", "Look", "--output-format", "stream-json"], { stdin: "pipe", input });
  expect(model.requests[0].messages[0].text).toMatch(/^Look.*<attachment .*>\n파이프 text/s);

  const lines = jsonLines(stdout);
  const assistant = (...content) => ({ type: "assistant", message: { role: "assistant", content } });
  const result = (tool_use_id, content, is_error) => ({
    type: "user",
    message: { role: "user", content: [{ type: "tool_result", tool_use_id, content, is_error }] },
  });
  const [readId, bashId] = [lines[1], lines[3]].map(({ message }) => message.content.at(-1).id);
  expect(lines).toMatchObject([
    { type: "system", subtype: "init", model: "openai/scripted", tools: expect.arrayContaining(["read", "bash"]) },
    assistant(
      { type: "thinking", thinking: "Hm." },
      { type: "text", text: "Looking." },
      { type: "tool_use", name: "read", input: { file_path: "a" } },
    ),
    result(readId, expect.stringContaining("alpha"), false),
    assistant({ type: "tool_use", name: "bash", input: { command: "touch b" } }),
    result(bashId, expect.stringContaining("rejected"), true),
    assistant({ type: "text", text: "It says alpha." }),
    {
      type: "result",
      subtype: "success",
      result: "It says alpha.",
      is_error: false,
      num_turns: 3,
      permission_denials: [{ tool_name: "bash", tool_use_id: bashId }],
    },
  ]);
  expect([exitCode, ...new Set(lines.map((line) => line.session_id))]).toEqual([
    0,
    expect.stringMatching(/^[\w-]{36}$/),
  ]);
});

test("a failure is the last line of stream-json, and the exit code", async () => {
  const { run } = await setUp({ model: [answersStatus(400, "No such luck")] });
  const { stdout, exitCode } = await run(["-p", "Hello", "--output-format", "stream-json"]);
  expect([exitCode, jsonLines(stdout).at(-1)]).toMatchObject([
    1,
    { subtype: "error_during_execution", is_error: true, result: expect.stringContaining("No such luck") },
  ]);
});

test("the tool rules of a run hold, the refusing one first, and --max-turns ends it as a failure", async () => {
  const { run, workspace, model } = await setUp({
    model: [
      callsTool("write", { file_path: "written", content: "" }),
      callsTool("bash", { command: "touch touched" }),
      callsTool("bash", { command: "mkdir made" }),
    ],
  });
  const rules = ["--allowed-tools", "write,bash", "--disallowed-tools", "bash(mkdir:*)"];
  const { stdout, exitCode } = await run(["-p", "Go", ...rules, "--max-turns", "3", "--output-format", "stream-json"]);
  expect(["written", "touched", "made"].filter((name) => workspace.has(name))).toEqual(["written", "touched"]);
  expect([exitCode, model.requests.length, jsonLines(stdout).at(-1)]).toMatchObject([
    1,
    3,
    { subtype: "error_max_turns", is_error: true, num_turns: 3 },
  ]);
});

test("a piped prompt is continued, listed, shown and deleted", async () => {
  const { run, model, scratch } = await setUp({
    files: { a: "" },
    model: [callsTool("read", { file_path: "a" }), says("One \x1b[2J")],
  });
  expect(await run([], { stdin: "pipe", input: "Count\n" })).toMatchObject({ stdout: "One \\u001b[2J", exitCode: 0 });
  await run(["--continue", "-p", "Go on"]);
  expect(model.requests.at(-1).messages).toHaveLength(5);

  const [here, elsewhere, shown] = await Promise.all([
    run(["conversations", "list"]),
    run(["conversations", "list"], { cwd: scratch.root }),
    run(["conversations", "show"]),
  ]);
  expect(here.stdout).toMatch(/^[\w-]{36} {2}just now +Count$/);
  expect(elsewhere).toMatchObject({ stdout: "", stderr: expect.stringContaining("--all") });
  expect(shown.stdout.split(/\n\n+/)).toEqual([
    ...["# Count", "## You", "Count", "## Agent", "- Read a", "One \\u001b[2J"],
    ...["## You", "Go on", "## Agent", "Done."],
  ]);

  const id = here.stdout.slice(0, 36);
  expect(await run(["conversations", "delete", "nope", id])).toMatchObject({
    stdout: `Deleted ${id}.`,
    stderr: expect.stringContaining('There is no session "nope"'),
    exitCode: 1,
  });
  expect((await run(["conversations", "list", "--all", "--json"])).stdout).toBe("[]");
});
