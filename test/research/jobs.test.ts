import { fork } from "node:child_process";
import { on, once } from "node:events";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { afterThisTest, ROOT } from "../support/cortex.ts";
import { descendantsOf, isRunning, processesWith } from "../support/processes.ts";
import { researcher, stepOf } from "../support/researcher.ts";
import { eventually, gate } from "../support/signal.ts";
import { html } from "../support/site.ts";
import { locationsIn, setUpResearch, startSite } from "./world.ts";

/** A site with one page that comes at once, and one that comes when `release` is called. */
async function slowSite() {
  const { open, opened } = gate();
  const site = await startSite({
    "/quick": html("Quick", "Otters float on their backs."),
    "/slow": (_, response) => opened.then(() => response.end(html("Slow", "Otters float in rafts, holding paws."))),
  });
  const asked = (times) => site.changed.until(() => site.count("/slow") >= times);
  return { site, release: open, asked, research: site.searxng(() => ["/quick", "/slow"]) };
}

test("a job that is killed twice, and then paused, repeats no finished step and gives one report", async () => {
  const { site, release, asked, research } = await slowSite();
  const [gaps, writing] = [gate(), gate()];
  const { run, cortex, model } = await setUpResearch({
    research,
    model: researcher({
      gaps: (_, honest) => gaps.opened.then(honest),
      write: (findings, honest) => writing.opened.then(() => honest(findings)),
    }),
  });
  const reaches = (step) => model.changed.until(() => model.requests.map(stepOf).includes(step));
  const start = run(["research", "start", "Do otters float?"]);
  const kill = () =>
    process.kill(descendantsOf(start.pid).find(({ command }) => command.endsWith("research.cjs")).pid, "SIGKILL");

  await asked(1);
  await eventually(async () => (await cortex("list"))[0].spent.pages === 1);
  kill();
  await asked(2);
  release();
  await reaches("gaps");
  kill();
  gaps.open();
  await reaches("write");
  const family = descendantsOf(start.pid).map(({ pid }) => pid);
  start.kill("SIGINT");

  const stopped = await start;
  const [{ id, state }] = await cortex("list");
  expect(stopped).toMatchObject({
    exitCode: 130,
    stdout: "",
    stderr: `Stopped. To go on: cortex research resume ${id}`,
  });
  expect(state).toBe("paused");
  await eventually(() => !isRunning(...family));

  writing.open();
  const job = await cortex("resume", id);
  expect(job).toMatchObject({ state: "done", spent: { pages: 2 }, report: { kind: "findings" } });
  expect(["/search", "/quick", "/slow"].map((path) => site.count(path))).toEqual([1, 1, 2]);
  expect(model.requests.map(stepOf)).toEqual(["plan", "notes", "gaps", "gaps", "write", "write"]);
});

test("a detached job has a supervisor that ends with it, and can be awaited or cancelled from elsewhere", async () => {
  const { site, release, asked, research } = await slowSite();
  const { cortex } = await setUpResearch({ research });
  const [kept, dropped] = [await cortex("start", "otters", "--detach"), await cortex("start", "float", "--detach")];
  const supervisors = [kept, dropped].map(({ id }) => processesWith(`research resume ${id}`)[0].pid);
  expect([kept.state, dropped.state]).toEqual(["running", "running"]);
  await asked(2);
  const family = supervisors.flatMap((pid) => [pid, ...descendantsOf(pid).map((child) => child.pid)]);

  const waiting = cortex("resume", kept.id);
  expect(await cortex("cancel", dropped.id)).toMatchObject({ state: "cancelled" });
  release();

  expect(locationsIn(await waiting)).toEqual([`${site.url}/quick`, `${site.url}/slow`]);
  expect(site.count("/slow")).toBe(2);
  await eventually(() => !isRunning(...family));
});

test("a session's jobs can be listed, detached while they run, delivered once, and erased", async () => {
  const { release, asked, research } = await slowSite();
  const { env, workspace, home } = await setUpResearch({ research });
  const client = fork(join(ROOT, ".build/research-client.js"), { env, execArgv: [] });
  afterThisTest(() => {
    client.disconnect();
    return once(client, "exit");
  });
  let calls = 0;
  const call = async (name, body) => {
    const number = calls++;
    client.send({ number, name, body });
    for await (const [reply] of on(client, "message")) if (reply.number === number) return reply.answer;
  };
  for (const id of ["kept", "wiped"])
    await call("create", { id, sessionId: id, question: "otters", cwd: workspace.root });
  const runs = ["kept", "wiped"].map((id) => call("run", { id }));
  await asked(2);
  expect(await call("list", { sessionId: "kept" })).toMatchObject([{ id: "kept", state: "running", delivered: false }]);

  await call("erase", { sessionId: "wiped" });
  await runs[1];
  expect(home.has("research/wiped")).toBe(false);

  await call("detach", { id: "kept" });
  await asked(3);
  release();
  expect(await runs[0]).toMatchObject({ state: "done", report: { kind: "passages" } });
  expect([await call("markDelivered", { id: "kept" }), await call("markDelivered", { id: "kept" })]).toEqual([
    true,
    false,
  ]);
  expect(await call("list", {})).toMatchObject([{ id: "kept", delivered: true }]);
});
