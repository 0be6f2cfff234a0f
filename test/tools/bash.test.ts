import { existsSync, truncateSync, utimesSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { runTools, startCortex } from "../support/cortex.ts";
import { call, callsTool } from "../support/model.ts";
import { isRunning } from "../support/processes.ts";
import { eventually } from "../support/signal.ts";

const bash = (command, rest?) => call("bash", { command, ...rest });

test("a command's output comes in order with its exit code, and it has no stdin and no model key", async () => {
  const calls = [
    bash("echo out; echo err >&2; printf '\\033[31mred'; exit 3"),
    bash("cat"),
    bash("env | grep -c API_KEY"),
    bash("kill -9 $$"),
  ];
  const { results, editor } = await runTools(calls);
  expect(results).toEqual([
    "out\nerr\nred\n[Exit code 3.]",
    "[No output.]",
    "0\n[Exit code 1.]",
    "[Ended by SIGKILL.]",
  ]);
  expect(editor.toolCalls.slice(0, 2)).toMatchObject([
    { kind: "execute", status: "failed" },
    { title: "cat", status: "completed" },
  ]);
});

test("output shows while the command runs, and cannot close its code block", async () => {
  const command = "echo '```early'; until [ -e go ]; do sleep 0.01; done";
  const { editor, workspace } = await startCortex({ args: ["--bypass"], model: [callsTool("bash", { command })] });
  const reply = editor.prompt();
  await editor.until(() => editor.toolCalls[0]?.content);
  expect(editor.toolCalls).toMatchObject([
    { status: "in_progress", content: [{ content: { text: "````\n```early\n````" } }] },
  ]);
  workspace.write("go", "");
  await reply;
});

test("the deadline, and the command's own end, both end its whole group", async () => {
  const { results } = await runTools([
    bash("sleep 600 & echo $!; wait", { timeout_ms: 1_500 }),
    bash("sleep 600 & echo $!"),
  ]);
  expect(results).toEqual([
    expect.stringMatching(/^\d+\n\[Timed out after 1500 ms/),
    expect.stringMatching(/^\d+\n.*left running was ended/),
  ]);
  await eventually(() => !isRunning(...results.map((text) => Number.parseInt(text, 10))));
});

test("long output is cut in the middle, and the model may read the whole without a question", async () => {
  const readRest = ({ messages }) =>
    callsTool("read", { file_path: /is in (\S+)\]/.exec(messages.at(-1).text)[1], offset: 100_000, limit: 1 });
  const { editor, model } = await startCortex({ model: [callsTool("bash", { command: "seq 200000" }), readRest] });
  await editor.prompt();
  expect(model.results[0]).toMatch(/^1\n2\n.*characters left out.*\n200000\n$/s);
  expect(model.results[0].length).toBeLessThan(31_000);
  expect([model.results[1], editor.approvals.length]).toEqual([expect.stringMatching(/^100000\t100000\n/), 1]);
});

test("the oldest saved output makes room once a session has a gigabyte of it", async () => {
  const { editor, model } = await runTools([bash("seq 20000"), bash("seq 20001")]);
  const saved = () => model.results.map((text) => /is in (\S+)\]/.exec(text)[1]);
  const [oldest] = saved();
  truncateSync(oldest, 2 ** 30);
  utimesSync(oldest, 0, 0);
  model.script = [callsTool("bash", { command: "seq 20002" })];
  await editor.prompt();
  expect(saved().map((path) => existsSync(path))).toEqual([false, true, true]);
});

test("a background job outlives its turn, gives its output once, and can be killed", async () => {
  const { editor, model, workspace } = await startCortex({
    args: ["--bypass"],
    model: [
      {
        calls: [
          bash("echo ready; echo $$ > pid; sleep 600", { run_in_background: true }),
          bash("echo short", { run_in_background: true }),
        ],
      },
    ],
  });
  await editor.prompt();
  const pid = Number(await workspace.waitFor("pid"));
  const [long, short] = model.results.map((text) => /shell_id ([\w-]+)/.exec(text)[1]);
  const check = (shell_id, wait_ms) => call("bash_output", { shell_id, wait_ms });
  model.script = [
    {
      calls: [check(short, 20_000), check(long, 50), check(long), call("kill_shell", { shell_id: long }), check(long)],
    },
  ];
  await editor.prompt();
  expect(model.results.slice(2)).toEqual([
    "short\n[Exit code 0.]",
    "ready\n[Still running.]",
    "[Still running.]",
    `Ended ${long}.`,
    "[Killed.]",
  ]);
  await eventually(() => !isRunning(pid));
});

test("closing a session ends its jobs", async () => {
  const { editor, workspace } = await runTools([bash("echo $$ > pid; sleep 600", { run_in_background: true })]);
  const pid = Number(await workspace.waitFor("pid"));
  await editor.request("session/close", { sessionId: editor.sessionId });
  await eventually(() => !isRunning(pid));
});
