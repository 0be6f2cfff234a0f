import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { callsTool } from "../support/model.ts";

test("a deny rule is never lost to the way the file is written", async () => {
  const { editor, model, home, workspace } = await startCortex({ args: ["--bypass"] });
  const resultWith = async (content) => {
    home.write("permissions.json", content);
    model.script = [callsTool("bash", { command: "touch made" })];
    await editor.prompt();
    return model.results.at(-1);
  };
  expect(await resultWith({ deny: [], permissions: { deny: ["bash(touch:*)"] } })).toContain("denies this");
  expect(await resultWith({ Deny: "Bash(touch *)" })).toContain("denies this");
  expect(await resultWith('{"deny": ["bash(touch:*)"],\n"deny": []}')).toContain('line 2: the key "deny" occurs twice');
  expect(await resultWith('{"permissions": {\n"deny": ["bash(touch"]}}')).toContain("line 2: permissions.deny");
  expect(workspace.has("made")).toBe(false);
});
