import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { callsTool, says } from "../support/model.ts";

const edit = (old_string, new_string) => callsTool("edit", { file_path: "a.txt", old_string, new_string });
const asked = (model) => model.requests.at(-1).messages.flatMap(({ role, text }) => (role === "user" ? text : []));

async function threePrompts() {
  const world = await startCortex({
    args: ["--bypass"],
    files: { "a.txt": Buffer.from("one caf\xe9\r\n", "latin1") },
    model: [
      edit("one", "two"),
      says("1"),
      edit("two", "three"),
      callsTool("write", { file_path: "new.txt", content: "n" }),
      says("2"),
      says("3"),
    ],
  });
  for (const prompt of ["First", "Second", "Third"]) await world.editor.prompt(prompt);
  return world;
}

test("/rewind takes back the conversation and the files, across a restart, and can be undone", async () => {
  const { editor, model, workspace } = await threePrompts();
  await editor.prompt("/rewind");
  expect(editor.text()).toContain("1. Third\n2. Second\n3. First");

  await editor.prompt("/rewind 2");
  expect([workspace.bytes("a.txt").toString("latin1"), workspace.has("new.txt")]).toEqual(["two caf\xe9\r\n", false]);
  await editor.restartActor();
  await editor.prompt("Instead");
  expect(asked(model)).toEqual(["First", "Instead"]);

  await editor.prompt("/rewind undo");
  expect([workspace.bytes("a.txt").toString("latin1"), workspace.read("new.txt")]).toEqual(["three caf\xe9\r\n", "n"]);
  await editor.prompt("Fourth");
  expect(asked(model)).toEqual(["First", "Second", "Third", "Fourth"]);

  await editor.prompt("/rewind 4");
  expect(workspace.bytes("a.txt").toString("latin1")).toBe("one caf\xe9\r\n");
  await editor.prompt("Anew");
  expect(asked(model)).toEqual(["Anew"]);
});

test("/rewind changes nothing where somebody else has changed a file since", async () => {
  const { editor, model, workspace } = await threePrompts();
  workspace.write("new.txt", "the user's own");
  await expect(editor.prompt("/rewind 2")).rejects.toMatchObject({
    message: expect.stringContaining("new.txt was changed by someone else"),
  });
  await expect(editor.prompt("/rewind 9")).rejects.toMatchObject({
    message: expect.stringContaining("from 1, the last prompt, to 3"),
  });
  expect(workspace.read("a.txt")).toContain("three");

  await editor.prompt("/rewind 2 conversation");
  await editor.prompt("Instead");
  expect([asked(model), workspace.read("new.txt")]).toEqual([["First", "Instead"], "the user's own"]);
});

test("a change by somebody else between two of cortex's edits is not rewound either", async () => {
  const model = [edit("one", "two"), says(""), callsTool("read", { file_path: "a.txt" }), edit("two", "three")];
  const { editor, workspace } = await startCortex({ args: ["--bypass"], files: { "a.txt": "one\n" }, model });
  await editor.prompt();
  workspace.write("a.txt", "two\nmine\n");
  await editor.prompt();
  await expect(editor.prompt("/rewind 2")).rejects.toMatchObject({ message: expect.stringContaining("someone else") });
  await editor.prompt("/rewind 1");
  expect(workspace.read("a.txt")).toBe("two\nmine\n");
});

test("/rewind reaches behind a compaction", async () => {
  const { editor, model } = await threePrompts();
  await editor.prompt("/compact");
  await editor.prompt("/rewind 1");
  await editor.prompt("Instead");
  expect(asked(model)).toEqual(["First", "Second", "Instead"]);
});
