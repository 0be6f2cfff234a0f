import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { call, callsTool, callsTools, says, stalls } from "../support/model.ts";
import { isRunning } from "../support/processes.ts";
import { eventually, gate } from "../support/signal.ts";

const subAgents = async (editor) =>
  (await editor.request("_cortex/actors", {})).actors.filter(({ id }) => id.startsWith(`session:${editor.sessionId}_`));

test("a sub-agent sees only its task, asks the user like its parent, and hands back only its answer", async () => {
  const { editor, model, workspace } = await startCortex({
    model: [
      callsTool("task", { prompt: "Write the note" }),
      callsTool("write", { file_path: "note", content: "hi" }),
      says("Written."),
      says("All done."),
    ],
  });
  await editor.prompt("A secret of the parent");
  expect(model.requests[1].messages).toEqual([{ role: "user", text: "Write the note" }]);
  expect(model.requests[1].tools.map(({ name }) => name)).not.toContain("task");
  expect([model.results, editor.text(), editor.approvals.length]).toEqual([["Written."], "All done.", 1]);
  expect(editor.toolCalls.map(({ name, status }) => [name, status])).toEqual([
    ["task", "completed"],
    ["write", "completed"],
  ]);
  expect(await subAgents(editor)).toEqual([]);
  expect((await editor.request("session/list", {})).sessions).toHaveLength(1);

  await editor.prompt("/rewind 1");
  expect(workspace.has("note")).toBe(false);
});

test("sub-agents run at once, and outlive a crash of their parent or their own", async () => {
  const go = gate();
  const { editor, model } = await startCortex({
    model: [
      callsTools(call("task", { prompt: "A" }), call("task", { prompt: "B" })),
      stalls("half ", go.opened),
      stalls("half ", go.opened),
      says("and the rest"),
    ],
  });
  const reply = editor.prompt();
  await model.changed.until(() => model.requests.length === 3);
  const [first] = await subAgents(editor);
  await editor.restartActor();
  await editor.restartActor(first.id);
  await model.changed.until(() => model.requests.length === 4);
  go.open();
  expect(await reply).toEqual({ stopReason: "end_turn" });
  expect(model.requests).toHaveLength(5);
  expect(model.results.toSorted()).toEqual([
    expect.stringMatching(/^(half )?and the rest$|^half $/),
    expect.stringMatching(/^half /),
  ]);
});

test("cancelling the parent ends the sub-agent and its command", async () => {
  const { editor, workspace } = await startCortex({
    args: ["--bypass"],
    model: [callsTool("task", { prompt: "Wait" }), callsTool("bash", { command: "echo $$ > pid; sleep 60" })],
  });
  const reply = editor.prompt();
  const pid = Number(await workspace.waitFor("pid"));
  editor.cancel();
  expect(await reply).toEqual({ stopReason: "cancelled" });
  await eventually(() => !isRunning(pid));
  expect(await subAgents(editor)).toEqual([]);
  expect(await editor.prompt()).toEqual({ stopReason: "end_turn" });
});
