import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { choose } from "../support/editor.ts";
import { callsTool, says, stalls } from "../support/model.ts";
import { descendantsOf, isRunning } from "../support/processes.ts";
import { eventually, gate } from "../support/signal.ts";

test("the gateway is a process, and a session gets its thread with its first prompt", async () => {
  const { editor } = await startCortex();
  const id = `session:${editor.sessionId}`;
  expect(await editor.actor(id)).toEqual({
    id,
    placement: "thread",
    pid: null,
    state: "sleeping",
    restarts: 0,
    mailbox: 0,
  });
  await editor.prompt();
  expect(await editor.actor(id)).toMatchObject({ state: "running", pid: editor.process.pid });
  const { pid, placement } = await editor.actor("gateway");
  expect([placement, descendantsOf(editor.process.pid).some((child) => child.pid === pid)]).toEqual(["process", true]);
});

test.each(["gateway", "session"])("an answer goes on from where it was when the %s is restarted", async (kind) => {
  const { editor, model } = await startCortex({
    model: [says("Earlier. "), stalls("First half, "), says("second half.")],
  });
  await editor.prompt("One");
  const reply = editor.prompt("Two");
  await editor.untilText("First half");
  const id = kind === "gateway" ? kind : `session:${editor.sessionId}`;
  await editor.restartActor(id);

  expect(await reply).toEqual({ stopReason: "end_turn" });
  expect(editor.text()).toBe("Earlier. First half, second half.");
  expect(new Set(editor.updates("agent_message_chunk").map(({ messageId }) => messageId)).size).toBe(2);
  const sent = model.requests[2].messages.map(({ text }) => text);
  expect(sent).toEqual(["One", "Earlier. ", "Two", "First half, ", expect.stringContaining("Continue")]);
  expect(await editor.actor(id)).toMatchObject({ state: "running", restarts: 1, lastError: expect.any(String) });
});

test("a command interrupted by a crash is ended, and not run again", async () => {
  const { editor, workspace, model } = await startCortex({
    args: ["--bypass"],
    model: [callsTool("bash", { command: "echo $$ >> tally; sleep 600" })],
  });
  const reply = editor.prompt();
  const tally = await workspace.waitFor("tally");
  await editor.restartActor();

  expect(await reply).toEqual({ stopReason: "end_turn" });
  expect([workspace.read("tally"), model.results]).toEqual([tally, [expect.stringContaining("outcome is unknown")]]);
  expect(editor.toolCalls).toMatchObject([{ status: "failed" }]);
  await eventually(() => !isRunning(Number(tally)));
});

test.each(["session", "router"])("a question that is showing outlives a restart of the %s", async (kind) => {
  const answer = gate();
  const { editor, workspace } = await startCortex({ model: [callsTool("bash", { command: "echo x >> tally" })] });
  editor.handlers["session/request_permission"] = () => answer.opened.then(choose("allow_once"));
  const reply = editor.prompt();
  await editor.until(() => editor.approvals.length);
  await editor.restartActor(kind === "router" ? kind : undefined);
  answer.open();
  expect(await reply).toEqual({ stopReason: "end_turn" });
  expect([editor.approvals.length, editor.toolCalls.length, workspace.read("tally")]).toEqual([1, 1, "x\n"]);
});

test("a gateway that has spent its budget is failed, until the next prompt", async () => {
  const { editor } = await startCortex();
  await editor.prompt();
  for (let count = 0; count < 6; count++) await editor.restartActor("gateway");
  expect(await editor.actor("gateway")).toMatchObject({ state: "failed", restarts: 5 });
  expect(await editor.prompt()).toEqual({ stopReason: "end_turn" });
});

test("a prompt that crashes the gateway each time is taken back with a clear error, and the session goes on", async () => {
  const { editor, model } = await startCortex();
  model.improvise = async ({ messages }) => {
    if (!messages.some(({ text }) => text.includes("poison"))) return says("Fine.");
    process.kill((await editor.actor("gateway")).pid, "SIGKILL");
    return stalls();
  };
  await editor.prompt("Before");
  await expect(editor.prompt("poison")).rejects.toMatchObject({
    message: expect.stringMatching(/gateway crashed 5 times on this request.*SIGKILL.*taken back/),
  });
  expect(await editor.prompt("After")).toEqual({ stopReason: "end_turn" });
  expect(editor.text()).toBe("Fine.Fine.");
});

test("a step that crashes its session each time ends the turn with a clear error, and the session goes on", async () => {
  const { editor, model } = await startCortex({
    files: { poison: "" },
    capabilities: { fs: { readTextFile: true } },
    model: [callsTool("read", { file_path: "poison" })],
  });
  editor.handlers["fs/read_text_file"] = () => editor.restartActor();
  await expect(editor.prompt()).rejects.toMatchObject({ message: expect.stringContaining("crashed 4 times") });
  expect([editor.received("fs/read_text_file").length, editor.toolCalls]).toMatchObject([4, [{ status: "failed" }]]);
  expect(await editor.prompt()).toEqual({ stopReason: "end_turn" });
  expect(model.results).toEqual([expect.stringContaining("interrupted")]);
});

test("/status shows the tree with a restart that /restart made, and other sessions go on meanwhile", async () => {
  const rest = gate();
  const { editor, model } = await startCortex({ model: [stalls("Undisturbed.", rest.opened)] });
  const [other, reply] = [editor.sessionId, editor.prompt()];
  await editor.untilText("Undisturbed.");
  const { sessionId } = await editor.open();
  await editor.prompt(`/restart session:${sessionId}`);
  await editor.prompt("/status");
  expect(editor.text()).toMatch(new RegExp(`session:${sessionId} +thread +running +1 +0 +\\d+ MB +it was restarted`));
  expect(editor.text()).toMatch(new RegExp(`session:${other} +thread +running +0 `));
  await expect(editor.prompt("/restart nobody")).rejects.toMatchObject({ message: expect.stringContaining("gateway") });
  rest.open();
  expect([await reply, model.requests.length]).toEqual([{ stopReason: "end_turn" }, 1]);
});

test("after a kill in mid-answer, load shows all that had been shown, and the next prompt works", async () => {
  const { editor, connect, model } = await startCortex({ model: [stalls("Shown so far")] });
  editor.prompt("Begin");
  await editor.untilText("so far");
  editor.process.kill("SIGKILL");
  await editor.exited;

  const next = await connect();
  await next.open("load", { sessionId: editor.sessionId });
  expect([next.text("user_message_chunk"), next.text()]).toEqual([
    "Begin",
    expect.stringMatching(/^Shown so far\s+_.*cut short/),
  ]);
  await next.prompt("Again");
  expect(model.requests[1].messages.map(({ text }) => text)).toEqual([
    "Begin",
    "Shown so far",
    expect.stringContaining("Again"),
  ]);
});
