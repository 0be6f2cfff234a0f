import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { answersStatus, call, callsTool, says, streams } from "../support/model.ts";
import { chunk } from "../support/model-wire.ts";

const files = { a: "A", b: "B" };
const piece = (rest, name, json) => chunk({ tool_calls: [{ ...rest, function: { name, arguments: json } }] });
const [A, B] = ["a", "b"].map((file_path) => JSON.stringify({ file_path }));

const PARALLEL_CALLS = [
  [
    "no index",
    [piece({ id: "x" }, "read", A.slice(0, 5)), piece({}, undefined, A.slice(5)), piece({ id: "y" }, "read", B)],
  ],
  ["the same index", [piece({ index: 0, id: "x" }, "read", A), piece({ index: 0, id: "y" }, "read", B)]],
  ["no ids", [piece({ index: 0 }, "read", A), piece({ index: 1 }, "read", B)]],
  ["no ids and no index", [piece({}, "read", A), piece({}, "read", B.slice(0, 5)), piece({}, undefined, B.slice(5))]],
  ["no ids and the same index", [piece({ index: 0 }, "read", A), piece({ index: 0 }, "read", B)]],
  [
    "no ids, and the name in every piece",
    [
      piece({ index: 0 }, "read", A.slice(0, 5)),
      piece({ index: 0 }, "read", A.slice(5)),
      piece({ index: 1 }, "read", B),
    ],
  ],
  ["the same id", [piece({ index: 0, id: "x" }, "read", A), piece({ index: 1, id: "x" }, "read", B)]],
  [
    "interleaved pieces",
    [piece({ index: 0, id: "x" }, "read", ""), piece({ index: 1, id: "y" }, "read", B), piece({ index: 0 }, null, A)],
  ],
  [
    "objects for arguments",
    [piece({ id: "x" }, "read", { file_path: "a" }), piece({ id: "y" }, "read", { file_path: "b" })],
  ],
] as const;

test("parallel calls are assembled and run however they are streamed, though the finish reason is stop", async () => {
  const { editor, model } = await startCortex({ files });
  for (const [form, deltas] of PARALLEL_CALLS) {
    const reply = streams(...deltas, chunk({}, "stop"));
    model.script = [reply, reply];
    editor.messages.length = 0;
    await editor.open();
    await editor.prompt();
    const ids = new Set(editor.toolCalls.map(({ toolCallId }) => toolCallId));
    expect([form, model.results, ids.size]).toEqual([form, ["1\tA", "1\tB", "1\tA", "1\tB"], 4]);
  }
});

test("reasoning and thought signatures go back with their calls, but only to the model that made them", async () => {
  const extra_content = { google: { thought_signature: "sig" } };
  const reply = streams(
    chunk({ reasoning_content: "Hm." }),
    piece({ id: "x", extra_content }, "read", A),
    chunk({}, "tool_calls"),
  );
  const { editor, model } = await startCortex({ files, model: [reply] });
  await editor.prompt();
  expect(model.requests[1].body.messages[2]).toMatchObject({
    reasoning_content: "Hm.",
    tool_calls: [{ extra_content }],
  });
  await editor.set("model", "another");
  await editor.prompt();
  expect(JSON.stringify(model.requests[2].body)).not.toMatch(/Hm\.|thought_signature/);
});

test("Anthropic requests keep their prefix, mark it for the cache, and return signed thinking", async () => {
  const script = [{ thinks: "Hm.", calls: [call("read", { file_path: "a" })] }, says(" "), says("Yes.")];
  const { editor, model } = await startCortex({ dialect: "anthropic", files, model: script });
  await editor.prompt();
  await editor.set("mode", "plan");
  await editor.prompt();

  const [first, second, third] = model.requests.map(({ body }) => body);
  expect([third.system, third.tools]).toEqual([first.system, first.tools]);
  expect(third.messages.slice(0, 2)).toEqual(second.messages.slice(0, 2));
  expect(second.messages[1].content[0]).toEqual({ type: "thinking", thinking: "Hm.", signature: "signed" });
  for (const blocks of [second.system, second.messages[0].content, second.messages[2].content]) {
    expect(blocks.at(-1).cache_control).toEqual({ type: "ephemeral" });
  }
});

test("a feature that the model refuses is given up once, and stays given up", async () => {
  const picky = ({ body }) =>
    body.thinking?.type === "adaptive" ? answersStatus(400, "adaptive thinking is not supported") : says("Ok");
  const { editor, model } = await startCortex({ dialect: "anthropic", model: Array(4).fill(picky) });
  await editor.prompt();
  await editor.prompt();
  expect(model.requests.map(({ body }) => body.thinking.type)).toEqual(["adaptive", "adaptive", "enabled", "enabled"]);
});

test.each(["openai", "anthropic"])("%s gets an image that was read, and no lone surrogate", async (dialect) => {
  const { editor, model } = await startCortex({
    dialect,
    files: { "a.png": "PNG!" },
    model: [callsTool("read", { file_path: "a.png" })],
  });
  await editor.prompt("Half an emoji: \ud83d");
  expect(JSON.stringify(model.requests[1].body)).toContain(btoa("PNG!"));
});
