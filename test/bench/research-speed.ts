/** The speed of research, through the command line. Each figure is a median, and what is compared is interleaved. */
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Editor } from "../support/editor.ts";
import { ScriptedModel } from "../support/model.ts";
import { leads, researcher } from "../support/researcher.ts";
import { Site } from "../support/site.ts";
import { BIN, CORPUS, setUp } from "./research-setup.ts";

const RUNS = 3;
const QUESTION = "How do I change the default branch that a remote repository is cloned with?";
const manuals = readdirSync(CORPUS).filter((name) => name.endsWith(".html"));
const read = (name) => readFileSync(join(CORPUS, name), "utf8");

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The median of each measurement, taken in turn. */
async function medians(...measurements) {
  const samples = measurements.map(() => []);
  for (let run = 0; run < RUNS; run++) {
    for (const [index, measure] of measurements.entries()) samples[index].push(await measure());
  }
  return samples.map(median);
}

async function workspaceRanking(files) {
  const { workspace, start } = setUp();
  const text = manuals.map((name) => read(name).replace(/<style.*?<\/head>|<[^>]*>/gs, "")).join("\n");
  for (let file = 0; file < files; file++) {
    const from = (file * 7919) % (text.length - 5000);
    workspace.write(`part-${file % 100}/${file}.txt`, text.slice(from, from + 5000));
  }
  const [ms] = await medians(async () => (await start([QUESTION])).wallMs);
  console.log(`${files} files of 5 KB: ${ms.toFixed(0)} ms for the whole command`);
}

async function extraction() {
  const { start } = setUp();
  const args = [QUESTION, "--max-pages", "999", ...manuals.flatMap((name) => ["--source", join(CORPUS, name)])];
  const cores = Math.min(availableParallelism(), 4);
  const on = (cpus) => async () => (await start(args, ["taskset", "-c", cpus])).spent.ms;
  const [one, all] = await medians(on("0"), on(`0-${cores - 1}`));
  console.log(`${manuals.length} pages: ${one} ms on 1 core, ${all} ms on ${cores}, ${(one / all).toFixed(2)}x`);
}

/** Three leads, each with five real pages at a site of its own, and a model that takes its time. */
async function simulatedWeb({ webMs, modelMs }) {
  const pages = manuals.filter((name) => name.startsWith("git-r")).slice(0, 5);
  const routes = Object.fromEntries(pages.map((name) => [`/${name}`, read(name)]));
  const [engine, ...sites] = await Promise.all([{}, routes, routes, routes].map((it) => new Site(it).start()));
  for (const site of [engine, ...sites]) site.latencyMs = webMs;
  const queries = ["default branch", "remote head", "clone repository"];
  const slowly = (items, honest) => delay(modelMs).then(() => honest(items));
  const model = await new ScriptedModel().start();
  model.script = researcher({
    plan: () => delay(modelMs, leads(...queries)),
    notes: slowly,
    gaps: slowly,
    write: slowly,
  });
  const research = engine.searxng((query) => pages.map((name) => `${sites[queries.indexOf(query)].url}/${name}`));
  const { start } = setUp({ model, research, network: { allowHosts: sites.map(({ host }) => host) } });
  // Plan, notes, gaps and write; search, robots.txt and page.
  return { job: () => start([QUESTION]), criticalMs: 4 * modelMs + 3 * webMs };
}

async function criticalPath() {
  const { job, criticalMs } = await simulatedWeb({ webMs: 200, modelMs: 1000 });
  const [ms] = await medians(async () => (await job()).wallMs);
  console.log(`A job: ${ms.toFixed(0)} ms, critical path ${criticalMs} ms, ${(ms / criticalMs).toFixed(2)}x`);
}

async function turnBesideJobs() {
  const { job } = await simulatedWeb({ webMs: 200, modelMs: 1000 });
  const { workspace, env } = setUp({ model: await new ScriptedModel().start() });
  const editor = new Editor([process.execPath, BIN, "acp", "serve"], { cwd: workspace.root, env });
  await editor.request("initialize", { protocolVersion: 1 });
  const turnsDuring = async (work) => {
    await editor.open();
    let over = false;
    const working = work().finally(() => {
      over = true;
    });
    const times = [];
    for (; !over; await delay(25)) {
      const startedMs = performance.now();
      await editor.prompt();
      times.push(performance.now() - startedMs);
    }
    await working;
    return median(times);
  };
  const [alone, beside] = await medians(
    () => turnsDuring(() => delay(5000)),
    () => turnsDuring(() => Promise.all([job(), job(), job()])),
  );
  await editor.quit();
  console.log(
    `A turn: ${alone.toFixed(2)} ms, ${beside.toFixed(2)} ms beside three jobs, ${(beside / alone).toFixed(2)}x`,
  );
}

await workspaceRanking(10_000);
await workspaceRanking(100_000);
await extraction();
await criticalPath();
await turnBesideJobs();
process.exit();
