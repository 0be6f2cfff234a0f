import { expect, test } from "@jest/globals";
import { setUp } from "../support/cortex.ts";

test("a snapshot of Snowflake's CLI keeps its folders, and one that is not understood is left alone", async () => {
  const { connect, home, workspace } = await setUp();
  const theirs = {
    working_directory: workspace.root,
    secondary_working_directories: ["/other"],
    permission_cache: { a: 1 },
  };
  const odd = { ...theirs, history: [{ kind: "of a newer layout" }] };
  home.write("conversations/usual.json", theirs);
  home.write("conversations/odd.json", odd);
  const editor = await connect();
  for (const sessionId of ["usual", "odd"]) {
    await editor.open("load", { sessionId });
    await editor.prompt();
  }
  await editor.quit();
  expect(JSON.parse(home.read("conversations/usual.json"))).toMatchObject({ ...theirs, history_length: 2 });
  expect(JSON.parse(home.read("conversations/odd.json"))).toEqual(odd);
});
