import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { jsonLines, outsideAgent } from "../support/chain.ts";
import { BIN } from "../support/cortex.ts";
import { answersStatus, callsTool, says, stalls } from "../support/model.ts";
import { isRunning, processesWith } from "../support/processes.ts";
import { researcherAnd } from "../support/researcher.ts";
import { eventually } from "../support/signal.ts";
import { AGENT_TURNS, begin, jobIn, reportsIn, setUpResearch, slowSite, startSession, untilNoJobs } from "./world.ts";

const ASK = "/research Do otters float?";
const ONE_REPORT = [expect.stringContaining("Otters float")];
const endings = (editor) => editor.received("_symmacp/turn_ended");

test("a report arrives once, wherever between the job's end and the agent's answer cortex dies", async () => {
  const { editor, connect, model, release, home } = await startSession([stalls("Half")], AGENT_TURNS);
  const { sessionId } = editor;
  await editor.prompt(ASK);
  release();
  await editor.untilText("Half");
  editor.process.kill("SIGKILL");
  await editor.exited;

  // The logs only grow, so an earlier death is the same logs, cut short.
  const names = readdirSync(home.path("conversations")).filter((name) => /\.(history\.jsonl|transcript)$/.test(name));
  const paths = names.map((name) => home.path(`conversations/${name}`));
  const transcript = paths.find((path) => path.includes("transcript"));
  const whole = new Map(paths.map((path) => [path, readFileSync(path, "utf8")]));
  const lines = whole.get(transcript).split(/(?<=\n)/);
  const saves = lines.flatMap((line, index) => (line.includes('"stored"') ? index + 1 : []));
  expect(saves).toHaveLength(4);
  for (const length of [...saves, lines.length]) {
    for (const [path, text] of whole) writeFileSync(path, length === lines.length ? text : "");
    writeFileSync(transcript, lines.slice(0, length).join(""));
    const next = await connect({ capabilities: AGENT_TURNS });
    await next.open("resume", { sessionId });
    if (length < lines.length) await next.until(() => endings(next).length > 0);
    await next.prompt();
    expect(reportsIn(model)).toEqual(ONE_REPORT);
    next.process.kill("SIGKILL");
    await next.exited;
  }
});

test("a turn that fails or is cancelled neither loses its report nor doubles it", async () => {
  const replies = [answersStatus(400, "No."), says("One."), stalls("Half")];
  const { editor, model, release } = await startSession(replies, AGENT_TURNS);
  release();

  for (const count of [1, 2]) {
    await editor.prompt(ASK);
    if (count === 2) await editor.untilText("Half").then(() => editor.cancel());
    await editor.until(() => endings(editor).length === count);
    await editor.prompt();
    expect(reportsIn(model)).toHaveLength(count);
  }
  expect(endings(editor).map(({ stopReason = "error" }) => stopReason)).toEqual(["error", "cancelled"]);
});

test("a report that joined a prompt which was taken back joins the next", async () => {
  const { editor, model, release } = await startSession([answersStatus(400, "The prompt is too long.")]);
  release();
  await editor.prompt(ASK);
  await untilNoJobs(editor);
  await expect(editor.prompt("Too much")).rejects.toMatchObject({ message: expect.stringContaining("does not fit") });
  await editor.prompt();
  await editor.prompt();
  expect(reportsIn(model)).toEqual(ONE_REPORT);
});

test("a report outlasts a tangent, and goes to no fork", async () => {
  const { editor, model, release } = await startSession([], AGENT_TURNS);
  const { sessionId } = editor;
  await editor.prompt(ASK);
  const fork = await editor.open("fork", { sessionId });
  editor.sessionId = sessionId;
  await editor.prompt("/tangent");
  release();
  await editor.until(() => endings(editor).length > 0);
  await editor.prompt("/tangent");
  await editor.prompt();
  await editor.prompt();
  expect(reportsIn(model)).toEqual(ONE_REPORT);
  await editor.prompt("And here?", fork.sessionId);
  expect(reportsIn(model)).toEqual([]);
});

test("a sub-agent's job, in plan mode, asks first and reports to the session after a rewind", async () => {
  const task = callsTool("task", { description: "Otters", prompt: "Look into otters" });
  const { editor, model, release } = await startSession([task, begin]);
  await editor.set("mode", "plan");
  await editor.prompt();
  expect(JSON.stringify([editor.approvals, model.results])).toContain("Do otters float?");
  await editor.prompt("/rewind 1");
  release();
  await untilNoJobs(editor);
  await editor.prompt();
  expect(reportsIn(model)).toEqual(ONE_REPORT);
});

test("a long report is cut to fit a small window", async () => {
  const sections = [{ heading: "", statements: Array(40).fill({ text: "They float. ".repeat(100), findings: [1] }) }];
  const { run, model } = await setUpResearch({
    files: { "otters.md": "Otters float on their backs." },
    homeFiles: { "settings.json": { research: { services: [] }, model: { contextWindow: 8192 } } },
    model: researcherAnd([says("They do.")], { write: () => ({ sections }) }),
  });
  expect(await run(["-p", ASK])).toMatchObject({ exitCode: 0, stdout: expect.stringContaining("They do.") });
  expect(reportsIn(model)).toEqual([expect.stringMatching(/too long to give whole.*They float.*otters\.md/s)]);
  expect(reportsIn(model)[0].length).toBeLessThan(4_000);
});

test("with no model the report itself is shown, and a private run keeps nothing of it", async () => {
  const { site, research } = await slowSite();
  const { run, home } = await setUpResearch({ research, files: { "otters.md": "Otters float on their backs." } });
  expect(await run(["--private", "-p", `${ASK} --no-web`])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining("Otters float on their backs."),
    stderr: "",
  });
  expect([home.has("research"), site.requests]).toEqual([false, []]);
});

test("the command line cancels a job that a session follows, and deleting the session ends its detached job", async () => {
  const { editor, cortex, run, home } = await startSession([], { session: { notices: {} } });
  await editor.prompt(ASK);
  const [dropped] = jobIn(editor);
  await cortex("cancel", dropped);
  await untilNoJobs(editor);
  expect(editor.updates("notice")).toMatchObject([{ title: `Research job ${dropped} was cancelled.` }]);

  await editor.prompt(ASK);
  await editor.prompt("/research detach");
  const [{ id }] = await cortex("list");
  const [{ pid }] = processesWith(`research resume ${id}`);
  await editor.quit();
  expect(await run(["conversations", "delete", editor.sessionId])).toMatchObject({ exitCode: 0 });
  await eventually(() => !isRunning(pid));
  expect(readdirSync(home.path("research"))).toEqual([]);
});

test.each([
  ["a model of cortex's, findings", researcherAnd([]), "It is so."],
  ["none, passages", undefined, "No model was used"],
])("an outside agent gets, with %s", async (_, model, words) => {
  const { connect, workspace } = await setUpResearch({ model, files: { "otters.md": "Otters float on their backs." } });
  const editor = await connect({ args: ["--agent", outsideAgent()], capabilities: AGENT_TURNS });
  await editor.open();
  await editor.prompt('call research begin_research {"question": "Do otters float?"}');
  await editor.until(() => endings(editor).length > 0);
  await editor.prompt();
  const reports = jsonLines(workspace.read("received"))
    .flatMap(({ params }) => params?.prompt ?? [])
    .filter(({ text }) => text.startsWith("<research-complete>"));
  expect(reports).toMatchObject([{ text: expect.stringContaining(words) }]);
});

test("the proxy runs alone under another conductor", async () => {
  const { launch } = await setUpResearch({ files: { "otters.md": "Otters float on their backs." } });
  const conductor = launch({ command: [process.execPath, BIN, "proxy", "research"] });
  const prompts = [];
  conductor.handlers["proxy/successor"] = ({ method, params }) => {
    if (method === "session/prompt") prompts.push(params.prompt.map(({ text }) => text).join());
    return { protocolVersion: 1, sessionId: "theirs", stopReason: "end_turn" };
  };
  await conductor.request("proxy/initialize", { protocolVersion: 1 });
  await conductor.open();
  await conductor.prompt(ASK);
  await untilNoJobs(conductor);
  await conductor.prompt("Well?");
  await conductor.prompt("Thanks");
  expect(prompts).toEqual([expect.stringMatching(/^Well\?,<research-complete>.*Otters float/s), "Thanks"]);
});
