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

/** Shutdown then waits for a stopped gateway, and for a thread in a system call. */
async function jam({ editor, home }) {
  const { sessionId } = await editor.open();
  // Opening a pipe that nobody writes to blocks as a dead network disk would, and such a thread cannot be ended.
  execFileSync("mkfifo", [home.path(`conversations/${sessionId}.intents`)]);
  editor.prompt();
  await eventually(async () => (await editor.actor(`session:${sessionId}`)).state === "starting");
  process.kill((await editor.actor("gateway")).pid, "SIGSTOP");
}

// In one test, so that their grace periods pass together.
test("nothing is left running after any ending, even where shutdown is stuck", async () => {
  const scenes = [];
  for (const [how, end] of Object.entries(ENDINGS)) scenes.push({ how, end, ...(await startBusy()) });
  const stuck = { how: "a stuck shutdown", end: ENDINGS["end of input"], ...(await startBusy()) };
  await jam(stuck);
  scenes.push(stuck);

  for (const scene of scenes) {
    const { pid } = scene.editor.process;
    scene.pids = [pid, ...descendantsOf(pid).map(({ pid }) => pid)];
    expect(scene.pids.length).toBeGreaterThanOrEqual(5);
  }
  for (const { end, editor } of scenes) end(editor);
  const survivors = () => scenes.filter(({ pids }) => isRunning(...pids)).map(({ how }) => how);
  await eventually(() => !isRunning(...scenes.flatMap(({ pids }) => pids))).catch(() => {});
  expect(survivors()).toEqual([]);
});
