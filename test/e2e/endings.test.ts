/** However the supervisor ends, nothing below it stays. */
import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { callsTool } from "../support/model.ts";
import { descendantsOf, isRunning } from "../support/processes.ts";
import { eventually } from "../support/signal.ts";

const ENDINGS = {
  "end of input": ({ process }) => process.stdin.end(),
  "a broken pipe"(editor) {
    editor.process.stdout.destroy();
    editor.request("_cortex/actors", {});
  },
  SIGTERM: ({ process }) => process.kill("SIGTERM"),
  SIGKILL: ({ process }) => process.kill("SIGKILL"),
};

/** A cortex in mid-turn, with a job and a command that ignore signals. */
async function startBusy() {
  const stubborn = (mark) => `trap '' TERM HUP INT; echo started > ${mark}; sleep 600`;
  const world = await startCortex({
    args: ["--bypass"],
    model: [
      callsTool("bash", { command: stubborn("job"), run_in_background: true }),
      callsTool("bash", { command: stubborn("command") }),
    ],
  });
  world.editor.prompt();
  await Promise.all(["job", "command"].map((mark) => world.workspace.waitFor(mark)));
  return world;
}

async function expectNothingLeft(editor, how) {
  const pids = descendantsOf(editor.process.pid).map(({ pid }) => pid);
  expect(pids.length).toBeGreaterThanOrEqual(4);
  ENDINGS[how](editor);
  await eventually(() => !isRunning(editor.process.pid, ...pids));
}

test.each(Object.keys(ENDINGS))("nothing is left running after %s", async (how) => {
  await expectNothingLeft((await startBusy()).editor, how);
});

test("nothing is left running when shutdown is stuck on a stopped gateway and a thread in a system call", async () => {
  const { editor, home } = await startBusy();
  const { sessionId } = await editor.open();
  // Opening a pipe that nobody writes to blocks as a dead network disk would, and such a thread cannot be ended.
  execFileSync("mkfifo", [home.path(`conversations/${sessionId}.intents`)]);
  editor.prompt();
  await eventually(async () => (await editor.actor(`session:${sessionId}`)).state === "starting");
  process.kill((await editor.actor("gateway")).pid, "SIGSTOP");
  await expectNothingLeft(editor, "end of input");
});
