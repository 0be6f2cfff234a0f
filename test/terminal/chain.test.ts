import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ROOT } from "../support/cortex.ts";
import { setUpTerminal } from "../support/in-terminal.ts";
import { KEYS } from "../support/terminal.ts";

test("another agent's modes and approvals work, in the terminal and without one", async () => {
  const { open, run } = await setUpTerminal({ dialect: "none" });
  const args = ["--agent", `"${process.execPath}" "${join(ROOT, ".build/modes-agent.js")}"`, "--plan"];
  const terminal = open({ args });
  await terminal.shows(/─\n {2}plan$/);
  terminal.type(KEYS.shiftTab);
  await terminal.shows(/─\n {2}careful$/);
  terminal.enter("Tidy");
  await terminal.shows("Run this command?\nrm -r build\nA harmless step");
  terminal.type("y");
  await terminal.settlesOn("● In careful mode I was told allow_once.");

  expect(await run([...args, "-p", "Tidy"])).toMatchObject({
    stdout: "In plan mode I was told reject_once.",
    exitCode: 0,
  });
});
