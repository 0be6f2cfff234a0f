import { appendFileSync, rmSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { setUp, startCortex } from "../support/cortex.ts";
import { says } from "../support/model.ts";

const id = "0b9c6f0e-3a52-4b55-8c1d-7e1f2a3b4c5d";
const text = (text, rest?) => ({ type: "text", text, ...rest });
const result = {
  type: "tool_result",
  tool_result: { name: "read", tool_use_id: "t1", content: [text("File")], status: "success" },
};
const use = (tool_use_id) => ({ type: "tool_use", tool_use: { tool_use_id, name: "read", input: {} } });
const grown = {
  role: "user",
  id: "m3",
  content: [result, text("[Interrupted]", { internalOnly: true }), text("Next")],
  theirs: 1,
};
const messages = [
  { role: "user", id: "m1", content: [text("Hello"), { type: "a_newer_kind" }] },
  { role: "assistant", id: "m2", content: [text("Hi"), use("t1"), use("t2")] },
  grown,
];

test.each(["beside its snapshot", "inside its snapshot"])(
  "a conversation of Snowflake's CLI, with the history %s, opens and goes on",
  async (layout) => {
    const { connect, home, workspace, model } = await setUp({ dialect: "anthropic" });
    const embedded = layout.startsWith("inside");
    const metadata = {
      session_id: id,
      title: "Theirs",
      working_directory: workspace.root,
      connection_name: "work",
      thread: { threadId: 7 },
    };
    home.write(`conversations/${id}.json`, embedded ? { ...metadata, history: messages } : metadata);
    home.write(`conversations/${id}.back.1.json`, metadata);
    const lines = [...messages.slice(0, 2), { ...grown, content: [result] }, grown].map(
      (line) => `${JSON.stringify(line)}\n`,
    );
    if (!embedded) home.write(`conversations/${id}.history.jsonl`, lines.join(""));

    const editor = await connect();
    expect((await editor.request("session/list", {})).sessions).toMatchObject([{ sessionId: id, title: "Theirs" }]);
    await editor.open("load", { sessionId: id });
    expect([editor.text("user_message_chunk"), editor.toolCalls.map(({ status }) => status)]).toEqual([
      "HelloNext",
      ["completed", "failed"],
    ]);
    await expect(editor.prompt()).rejects.toMatchObject({
      code: -32000,
      message: expect.stringContaining("snowflake"),
    });
    await editor.set("model", "anthropic/auto");
    await editor.prompt("More");
    expect(model.results).toEqual(["File", expect.stringContaining("unknown")]);
    await editor.quit();

    const snapshot = JSON.parse(home.read(`conversations/${id}.json`));
    expect(snapshot).toMatchObject({ ...metadata, history_length: 6 });
    expect(snapshot.history?.slice(0, 3)).toEqual(embedded ? messages : undefined);
  },
);

test("torn records and an empty snapshot cost only themselves, and the user is told", async () => {
  const { editor, connect, home, model } = await startCortex({ model: [says("Kept.")] });
  const { sessionId } = editor;
  await editor.prompt("First");
  await editor.quit();
  for (const suffix of ["history.jsonl", "transcript", "intents", "info"])
    appendFileSync(home.path(`conversations/${sessionId}.${suffix}`), '{"cut\0\0');
  home.write(`conversations/${sessionId}.json`, "");

  const next = await connect();
  await next.open("load", { sessionId });
  expect(next.text()).toMatch(/^Kept\.\s+_1 damaged record/);
  await next.prompt("Second");
  await next.restartActor();
  await next.prompt("Third");
  expect(model.requests.at(-1).messages.map(({ text }) => text)).toEqual([
    "First",
    "Kept.",
    "Second",
    "Done.",
    "Third",
  ]);
});

test("a session in a newer format is left alone, and does not break the list", async () => {
  const { editor } = await startCortex({ homeFiles: { "conversations/newer.info": '{"version":99}\n{}\n' } });
  expect((await editor.request("session/list", {})).sessions).toHaveLength(1);
  await expect(editor.open("load", { sessionId: "newer" })).rejects.toMatchObject({
    message: expect.stringContaining("Upgrade"),
  });
});

test("a store that cannot be written gives a clear error, and works again when it can", async () => {
  const { connect, home } = await setUp({ homeFiles: { conversations: "a file in the folder's place" } });
  const editor = await connect();
  await editor.open();
  await editor.prompt().catch(() => {});
  expect(editor.text()).toContain("space and permissions");
  rmSync(home.path("conversations"));
  expect(await editor.prompt()).toEqual({ stopReason: "end_turn" });
});
