import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { error, resultOf } from "../support/managed.ts";

test("an editor's entry and its request both bring rules, and a refusal in either wins", async () => {
  const world = await startCortex({
    args: ["--allowed-tools", "edit,bash(touch:*)", "--disallowed-tools", "bash(mkdir b)"],
    session: { _meta: { cortex: { allowedTools: ["bash(mkdir:*)"], disallowedTools: ["bash(touch d)"] } } },
  });
  const { editor, workspace } = world;
  for (const command of ["mkdir a", "mkdir b", "touch c", "touch d"])
    await resultOf(world, editor, "bash", { command });
  expect([["a", "b", "c", "d"].filter((name) => workspace.has(name)), editor.approvals]).toEqual([["a", "c"], []]);

  await expect(editor.open("new", { _meta: { cortex: { disallowedTools: ["bash(rm"] } } })).rejects.toMatchObject(
    error("Invalid _meta.cortex.disallowedTools"),
  );
});
