import { expect, test } from "@jest/globals";
import { descendantsOf, isRunning, processesWith } from "../support/processes.ts";
import { researcher, stepOf } from "../support/researcher.ts";
import { eventually, gate } from "../support/signal.ts";
import { locationsIn, setUpResearch, slowSite } from "./world.ts";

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
