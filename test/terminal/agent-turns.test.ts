import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ROOT } from "../support/cortex.ts";
import { setUpTerminal } from "../support/in-terminal.ts";
import { KEYS } from "../support/terminal.ts";

/** The client on the scripted agent. */
async function onScriptedAgent() {
  const { open, workspace } = await setUpTerminal();
  const agent = [process.execPath, join(ROOT, ".build/scripted-agent.js"), workspace.path("ready")];
  const launch = JSON.stringify({ version: "0", agent, cwd: workspace.root, sessionMeta: {} });
  const client = JSON.stringify(join(ROOT, "dist/terminal.cjs"));
  const program = `require(${client}).runTerminal({ ...${launch}, missingSource: async () => {} }).then(process.exit)`;
  const terminal = open({ command: [process.execPath, "-e", program] });
  await terminal.shows("Ask anything");
  return { terminal, finishResearch: () => workspace.write("ready", "") };
}

test("a research result arrives unprompted, and leaves the draft alone", async () => {
  const { terminal, finishResearch } = await onScriptedAgent();
  terminal.enter("Find out the capital of Norway");
  await terminal.settlesOn(/I have started the research.*1 researching/s);
  terminal.type("Meanwhile");
  await terminal.shows("❯ Meanwhile");

  finishResearch();
  await terminal.settlesOn("● The research is back: Oslo is the capital.");
  expect(terminal.window).not.toContain("researching");
  expect(terminal.cursor).toEqual({ x: 11, line: "❯ Meanwhile" });
});

test("$ completes the skills among the agent's commands", async () => {
  const { terminal } = await onScriptedAgent();
  terminal.type("Use $re");
  await terminal.shows(/❯ \$review +Review the changes$/);
  terminal.type(KEYS.tab, "now");
  await terminal.shows("❯ Use $review now");
});
