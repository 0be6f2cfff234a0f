/** What the model is offered and told, whatever a server lists or answers. */
import { readFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { startWithServers, unruly } from "../support/mcp.ts";
import { answersStatus, callsTool } from "../support/model.ts";
import { eventually, gate } from "../support/signal.ts";
import { LONG_NAME } from "../support/unruly.ts";

test("noise on stdout, pages, odd names and odd schemas cost no tool", async () => {
  const { editor, model, home, use, offered, status, journal } = await startWithServers(
    { odd: unruly("noisy", "pages", "odd") },
    { homeFiles: { "permissions.json": { deny: ["mcp__odd__files/read.all"] } } },
  );
  const names = (await offered()).map((name) => name.replace("mcp__", ""));
  const [long, slashed] = [/long_name_\w{8}$/, /files_read_all_\w{8}$/].map((form) =>
    names.find((it) => form.test(it)),
  );
  expect(names).toEqual(expect.arrayContaining(["odd__echo", "odd__files_read_all", "odd__schemaless"]));
  expect(model.requests[0].tools.find(({ name }) => name === "mcp__odd__either").schema).toEqual({
    type: "object",
    properties: { id: { type: "string" }, name: { type: "string" } },
  });
  expect(await use(long)).toBe(`${LONG_NAME} ran.`);
  expect((await status()).odd.warnings.join()).toContain(`mcp__${long}`);
  await use(slashed);
  expect(journal().events).toEqual(["started", LONG_NAME]);

  expect(await use("odd__read_resource")).toContain("unruly://three");
  expect(JSON.stringify(editor.updates("available_commands_update").at(-1))).toContain("mcp__odd__three");
  expect(home.read("logs/mcp-odd.log")).toMatch(/stdout: Listening on stdio.*connected/s);
  expect(await use("odd__refuse")).toContain("Not like that.");

  await use("odd__grow");
  await eventually(async () => (await status()).odd.toolNames.includes("grown"));
  expect(await offered()).toContain("mcp__odd__grown");

  model.script = [answersStatus(400, "Invalid schema for function 'mcp__odd__either'.")];
  expect(await offered()).not.toContain("mcp__odd__either");
  expect(JSON.stringify(editor.messages.slice(-6))).toContain("mcp__odd__either");
});

test("a huge result is cut between characters and saved whole, and 1,000 tools hide behind tool_search", async () => {
  const { editor, model, use, offered } = await startWithServers({ big: unruly("many", "sloppy") });
  expect(await offered()).toEqual(["tool_search"]);
  model.script = [callsTool("tool_search", { query: "weather for tomorrow" })];
  expect(await offered()).toEqual(["tool_search", "mcp__big__forecast"]);
  await editor.restartActor();
  expect(await use("big__forecast")).toBe("forecast ran.");
  expect(await offered()).toEqual(["tool_search", "mcp__big__forecast"]);

  const [, kept, path] = /^(€+)\n\[Truncated.* is in (.*)\]$/.exec(await use("big__huge"));
  expect(Math.ceil(Buffer.byteLength(kept) / 1000)).toBe(50);
  expect(readFileSync(path, "utf8") === "€".repeat(400_000)).toBe(true);
});

test("a call times out, is cancelled at the server, and its clock stands still while the user is asked", async () => {
  const { editor, use, noted, journal } = await startWithServers(
    { slow: { ...unruly(), timeout: 400 }, patient: unruly("second") },
    { capabilities: { elicitation: { form: {} } } },
  );
  const [asked, answer] = [gate(), gate()];
  editor.handlers["elicitation/create"] = () => asked.open() ?? answer.opened;
  const asking = use("slow__ask");
  await asked.opened;
  // The user takes longer than the timeout, which is the point of this test.
  setTimeout(answer.open, 600, { action: "accept", content: { name: "Ada" } });
  expect(JSON.parse(await asking)).toEqual({ action: "accept", content: { name: "Ada" } });

  expect(await use("slow__hang")).toMatch(/timed out after 400 ms.*outcome is unknown/);
  await noted("cancelled");

  const hanging = use("patient__hang");
  await noted("hang", 2);
  editor.cancel();
  await Promise.all([hanging, noted("cancelled", 2)]);
  expect([await use("slow__echo"), await use("patient__echo"), journal().pids.length]).toEqual(["echo", "echo", 2]);
});
