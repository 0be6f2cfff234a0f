import { expect, test } from "@jest/globals";
import { DIALECTS, startCortex } from "../support/cortex.ts";
import { answersStatus, breaksOff, callsTool, says, stalls } from "../support/model.ts";
import { isSummaryRequest, smallWindow } from "../support/small-model.ts";

const words = (count, word = "word") => `${word} `.repeat(count);
const context = (model) => JSON.stringify(model.requests.at(-1).messages);
const windowOf = (contextWindow) => ({ "settings.json": { model: { contextWindow } } });

test.each(DIALECTS)(
  "twenty tool-using turns fit in 8,000 tokens, and keep goal, plan and files (%s)",
  async (dialect) => {
    const files = { "big.txt": words(12, "a line of some length\n").repeat(400) };
    const { editor, model, connect } = await startCortex({
      dialect,
      files,
      args: ["--bypass"],
      homeFiles: windowOf(8000),
    });
    const steps = [
      callsTool("system_todo_write", { todos: [{ content: "Rename the widget", status: "in_progress" }] }),
      callsTool("write", { file_path: "widget.ts", content: "x" }),
    ];
    let turn = 0;
    const seen = smallWindow(model, 8000, ({ messages }) => {
      if (steps.length > 0) return steps.shift();
      return messages.at(-1).role === "tool" ? says(`Answer ${turn}. `) : callsTool("read", { file_path: "big.txt" });
    });
    for (turn = 0; turn < 20; turn++) {
      expect(await editor.prompt(turn === 0 ? "THE GOAL" : `Step ${turn}`)).toEqual({ stopReason: "end_turn" });
    }
    expect(seen.overflows).toHaveLength(0);
    expect(seen.summaries).toBeGreaterThan(2);
    expect(seen.summaries).toBeLessThan(12);
    for (const kept of ["THE GOAL", "Rename the widget", "widget.ts", "SUMMARY", "Step 19"])
      expect(context(model)).toContain(kept);

    // The transcript is whole, and the compacted history is what another process goes on from.
    const [{ sessionId }, shown] = [editor, editor.text()];
    await editor.quit();
    const later = await connect();
    await later.open("load", { sessionId });
    expect(later.text()).toBe(shown);
    expect(await later.prompt("Once more")).toEqual({ stopReason: "end_turn" });
    expect(context(model)).toContain("THE GOAL");
    expect(seen.overflows).toHaveLength(0);
  },
);

test("after an overflow it learns the window, summarises in pieces, and never sends the same request again", async () => {
  const { editor, model } = await startCortex({ capabilities: { session: { compaction: {} } } });
  for (let turn = 0; turn < 8; turn++) await editor.prompt(`Part ${turn} ${words(2000)}`);
  const seen = smallWindow(model, 6000, () => says("Fits."));
  expect(await editor.prompt("Go on")).toEqual({ stopReason: "end_turn" });
  expect(seen.overflows).toHaveLength(1);
  expect(seen.summaries).toBeGreaterThan(3);
  expect(editor.updates("compaction_update").map(({ status }) => status)).toEqual(["in_progress", "completed"]);
  expect(editor.updates("usage_update").at(-1).size).toBe(6000);
});

test("it makes progress although every summary request overflows", async () => {
  const { editor, model } = await startCortex();
  for (let turn = 0; turn < 4; turn++) await editor.prompt(`Part ${turn} ${words(2000)}`);
  smallWindow(
    model,
    6000,
    () => says("Fits."),
    () => answersStatus(400, "prompt is too long"),
  );
  expect(await editor.prompt("Go on")).toEqual({ stopReason: "end_turn" });
  expect(context(model)).toContain("Part 0");
});

test("a prompt that can never fit is named and taken back, and the session goes on", async () => {
  const { editor, model } = await startCortex();
  smallWindow(model, 6000, () => says("Fine."));
  await editor.prompt("First");
  await expect(editor.prompt(words(20_000, "huge"))).rejects.toMatchObject({
    message: expect.stringMatching(/window of 6000 tokens.*this prompt about \d+/),
  });
  await editor.prompt("Second");
  expect(model.requests.at(-1).messages.map(({ text }) => text)).toEqual(["First", "Fine.", "Second"]);
});

test("/compact takes a focus, can be cancelled, and survives a crash of the gateway", async () => {
  const { editor, model } = await startCortex({
    model: [says("Old answer"), says("Last answer"), stalls(), stalls(), says("THE GIST")],
  });
  await editor.prompt("/compact");
  expect(editor.text()).toBe("There is nothing to compact yet.");
  await editor.prompt("Old question");
  await editor.prompt("Last question");
  const summaries = (count) => model.changed.until(() => model.requests.filter(isSummaryRequest).length === count);

  const cancelled = editor.prompt("/compact");
  await summaries(1);
  editor.cancel();
  expect(await cancelled).toEqual({ stopReason: "cancelled" });
  const compacting = editor.prompt("/compact the API names");
  await summaries(2);
  await editor.restartActor("gateway");
  expect(await compacting).toEqual({ stopReason: "end_turn" });
  expect(context(model)).toContain("the API names");

  await editor.prompt("Next");
  expect(context(model)).toContain("THE GIST");
  expect(context(model)).not.toContain("Old answer");
});

test("the window that Ollama really serves is learned before a prompt could be cut", async () => {
  const { connect, model } = await startCortex();
  model.servedWindow = 5000;
  const editor = await connect({ env: { OPENAI_API_KEY: "", OPENAI_BASE_URL: "", OLLAMA_HOST: model.url } });
  await editor.open();
  const seen = smallWindow(model, 5000, () => says(words(300)));
  for (let turn = 0; turn < 10; turn++) await editor.prompt(words(300));
  expect(seen.overflows).toHaveLength(0);
  expect(seen.summaries).toBeGreaterThan(0);
  expect(editor.updates("usage_update").at(-1).size).toBe(5000);
});

test("an answer that is compacted in mid-course is not shown again after a crash", async () => {
  const { editor, model } = await startCortex({ homeFiles: windowOf(8000) });
  const parts = [words(2600, "one"), words(1200, "two"), "three "];
  const replies = [breaksOff(parts[0]), breaksOff(parts[1]), stalls(parts[2]), says("four.")];
  model.improvise = (request) => (isSummaryRequest(request) ? says("SUMMARY") : replies.shift());
  const reply = editor.prompt();
  await editor.untilText("three");
  await editor.restartActor();
  expect(await reply).toEqual({ stopReason: "end_turn" });
  expect([model.requests.some(isSummaryRequest), editor.text()]).toEqual([true, `${parts.join("")}four.`]);
});
