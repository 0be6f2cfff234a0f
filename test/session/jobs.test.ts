import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { callsTool, says } from "../support/model.ts";

const job = (command) => callsTool("bash", { command, run_in_background: true });

test("a job that ends between turns is announced at once, outlives a restart, and reaches the model once", async () => {
  const { editor, model, workspace } = await startCortex({
    args: ["--bypass"],
    capabilities: { session: { notices: {} } },
    model: [job("until [ -e go ]; do sleep 0.01; done; echo RESULT"), job("sleep 60"), says("Started.")],
  });
  await editor.prompt();
  workspace.write("go", "");
  await editor.until(() => editor.updates("notice").some(({ title }) => /job-\w+ .* has ended/.test(title)));
  await editor.restartActor();
  await editor.prompt("Next");
  expect(model.requests.at(-1).messages.at(-1).text).toMatch(/Exit code 0\.\nRESULT.*sleep 60.*outcome is unknown/s);
  await editor.prompt("Again");
  expect(model.requests.at(-1).messages.at(-1).text).toBe("Again");
});

test("an editor's stale buffer never overwrites what a job wrote, even after a restart", async () => {
  const { editor, model, workspace } = await startCortex({
    args: ["--bypass"],
    capabilities: { fs: { readTextFile: true, writeTextFile: true } },
    files: { "a.txt": "one\n" },
    model: [
      job("echo NEW >> a.txt; echo > done"),
      says(""),
      callsTool("edit", { file_path: "a.txt", old_string: "one", new_string: "1" }),
    ],
  });
  editor.handlers["fs/read_text_file"] = () => ({ content: "one\n" });
  editor.handlers["fs/write_text_file"] = ({ content }) => workspace.write("a.txt", content);
  await editor.prompt();
  await workspace.waitFor("done");
  await editor.restartActor();
  await editor.prompt();
  expect([model.results.at(-1), workspace.read("a.txt")]).toEqual([
    expect.stringContaining("changed on disk"),
    "one\nNEW\n",
  ]);
});
