import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { startCortex } from "../support/cortex.ts";
import { choose } from "../support/editor.ts";
import { answersStatus } from "../support/model.ts";
import { eventually } from "../support/signal.ts";

test("a wipe takes a conversation's words out of the logs too, and logging goes on", async () => {
  const { editor, home } = await startCortex({
    homeFiles: { "logs/cortex.log.1": "marmalade", "logs/mcp-jam.log": "marmalade", "logs/coco.log": "Not ours" },
    model: [answersStatus(400, "Cannot parse marmalade"), answersStatus(400, "Another matter")],
  });
  const fails = async (prompt, words) => {
    await expect(editor.prompt(prompt)).rejects.toMatchObject({ message: expect.stringContaining(words) });
    await eventually(() => home.has("logs/cortex.log") && home.read("logs/cortex.log").includes(words));
  };
  await fails("Remember marmalade", "marmalade");
  editor.handlers["session/request_permission"] = choose("allow_once");
  await editor.prompt("/wipe-session");
  await fails("Hello", "Another matter");
  await editor.quit();

  const traces = readdirSync(home.root, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? join(entry.parentPath, entry.name) : []))
    .filter((path) => readFileSync(path, "utf8").includes("marmalade"));
  expect([traces, home.read("logs/coco.log")]).toEqual([[], "Not ours"]);
  expect(home.read("logs/cortex.log")).toMatch(/^\d{4}-/);
});
