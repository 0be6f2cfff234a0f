import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { reportsIn, slowSite } from "../research/world.ts";
import { ROOT } from "../support/cortex.ts";
import { setUpTerminal, startInTerminal } from "../support/in-terminal.ts";
import { callsTool, says } from "../support/model.ts";
import { researcherAnd } from "../support/researcher.ts";
import { KEYS } from "../support/terminal.ts";

const RESEARCH = [
  callsTool("begin_research", { question: "Do otters float?" }),
  says("I have started on it."),
  says("They **do** float."),
];

test("a research result arrives unprompted, and leaves the draft alone", async () => {
  const { research, release } = await slowSite();
  const { terminal, model } = await startInTerminal({
    homeFiles: { "settings.json": { research } },
    model: researcherAnd(RESEARCH),
  });
  terminal.enter("Find out about otters");
  await terminal.shows(/Do otters float\?.*1\. Allow/s);
  terminal.type("y");
  await terminal.settlesOn(/I have started on it.*1 researching/s);
  terminal.type("Meanwhile");
  await terminal.shows("❯ Meanwhile");

  release();
  await terminal.settlesOn(/has finished.*● They do float\./s);
  await terminal.shows((window) => !window.includes("researching"));
  expect(terminal.cursor).toEqual({ x: 11, line: "❯ Meanwhile" });
  expect(reportsIn(model)).toEqual([expect.stringContaining("Otters float")]);
});

test("a headless run stays for the research that it began", async () => {
  const { research, release, asked } = await slowSite();
  const { run } = await setUpTerminal({ homeFiles: { "settings.json": { research } }, model: researcherAnd(RESEARCH) });
  const running = run(["-p", "Find out about otters", "--allowed-tools", "begin_research"]);
  void asked(1).then(release);
  expect(await running).toMatchObject({
    stdout: expect.stringMatching(/I have started on it\.\n.*They \*\*do\*\* float\.$/s),
    exitCode: 0,
  });
});

test("a headless run that is interrupted while it waits for research fails", async () => {
  const { research, asked } = await slowSite();
  const { run } = await setUpTerminal({ homeFiles: { "settings.json": { research } }, model: researcherAnd([]) });
  const running = run(["-p", "/research Do otters float?"]);
  await asked(1);
  running.kill("SIGINT");
  expect(await running).toMatchObject({ stdout: expect.stringMatching(/^Research job/), exitCode: 1 });
});

test("a walkthrough shows its code, and a tangent shows in the status line", async () => {
  const markdown = "Look here.\n\n```comment a.js:2\nThis is **two**.\n```";
  const { terminal } = await startInTerminal({
    files: { "a.js": "one();\ntwo();\n" },
    model: [callsTool("present_walkthrough", { markdown })],
  });
  terminal.enter("/tangent");
  await terminal.settlesOn("standard · tangent");
  terminal.enter("Show me");
  await terminal.settlesOn("Done.");
  expect(terminal.text).toMatch(/❯ Show me\n\n● Look here\.\n\n {2}│ a\.js:2\n.*│ +two\(\);\n.*│ This is two\./s);
  terminal.enter("/tangent");
  await terminal.settlesOn(/The tangent ends.*standard · (?!tangent)/s);
});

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
