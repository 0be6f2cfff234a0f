/** The speed of research. Each figure is a median, and what is compared is interleaved. */
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ScriptedModel } from "../support/model.ts";
import { leads, researcherAnd } from "../support/researcher.ts";
import { Site } from "../support/site.ts";
import { CORPUS, median, mediansMs, ms, report, setUp, timed, times } from "./measure.ts";

const THREE = { runs: 3 };
const QUESTION = "How do I change the default branch that a remote repository is cloned with?";
const START = ["research", "start", "--json", QUESTION];
const manuals = readdirSync(CORPUS).filter((name) => name.endsWith(".html"));
const read = (name) => readFileSync(join(CORPUS, name), "utf8");

async function workspaceRanking(files, target?) {
  const { workspace, run } = setUp();
  const text = manuals.map((name) => read(name).replace(/<style.*?<\/head>|<[^>]*>/gs, "")).join("\n");
  for (let file = 0; file < files; file++) {
    const from = (file * 7919) % (text.length - 5000);
    workspace.write(`part-${file % 100}/${file}.txt`, text.slice(from, from + 5000));
  }
  const [wallMs] = await mediansMs(THREE, () => run(START));
  report(`A whole command over ${files} files of 5 KB`, ms(wallMs), target);
}

async function extraction() {
  const { run } = setUp();
  const args = [...START, "--max-pages", "999", ...manuals.flatMap((name) => ["--source", join(CORPUS, name)])];
  const cores = Math.min(availableParallelism(), 4);
  const on = (cpus) => async () => JSON.parse((await run(args, { wrapper: ["taskset", "-c", cpus] })).stdout).spent.ms;
  const [one, all] = await mediansMs(THREE, on("0"), on(`0-${cores - 1}`));
  report(`Reading ${manuals.length} pages on one core, and on ${cores}`, `${ms(one)}, ${ms(all)}, ${times(one, all)}`);
}

/** Three leads, each with five real pages at a site of its own, and a model that takes its time over research. */
async function simulatedWeb({ webMs, modelMs }) {
  const pages = manuals.filter((name) => name.startsWith("git-r")).slice(0, 5);
  const routes = Object.fromEntries(pages.map((name) => [`/${name}`, read(name)]));
  const [engine, ...sites] = await Promise.all([{}, routes, routes, routes].map((it) => new Site(it).start()));
  for (const site of [engine, ...sites]) site.latencyMs = webMs;
  const queries = ["default branch", "remote head", "clone repository"];
  const slowly = (items, honest) => delay(modelMs).then(() => honest(items));
  const model = await new ScriptedModel().start();
  const steps = { plan: () => delay(modelMs, leads(...queries)), notes: slowly, gaps: slowly, write: slowly };
  model.script = Array(10_000).fill(researcherAnd([], steps)[0]);
  const research = engine.searxng((query) => pages.map((name) => `${sites[queries.indexOf(query)].url}/${name}`));
  const settings = { research, network: { allowHosts: sites.map(({ host }) => host) } };
  // Plan, notes, gaps and write; search, robots.txt and page.
  return { ...setUp({ model, settings }), criticalMs: 4 * modelMs + 3 * webMs };
}

async function criticalPath({ run, criticalMs }) {
  const [wallMs] = await mediansMs(THREE, () => run(START));
  report("A job over its critical path", `${ms(wallMs)}, ${times(wallMs, criticalMs)}`, "1.3×");
}

/** The jobs belong to another session of the same cortex, so they share its gateway. */
async function turnBesideJobs({ connect }) {
  const editor = await connect();
  const { sessionId: owner } = await editor.open();
  const threeJobs = async () => {
    for (let job = 0; job < 3; job++) await editor.prompt(`/research ${QUESTION}`, owner);
    const running = () => editor.updates("session_info_update", owner).at(-1)._meta.cortex.research.running;
    while (running() > 0) await delay(100);
  };
  const turnsDuring = (work) => async () => {
    await editor.open();
    const samples = [];
    const working = work().then(() => "over");
    while ((await Promise.race([working, delay(25)])) !== "over") samples.push(await timed(() => editor.prompt()));
    return median(samples);
  };
  const [alone, beside] = await mediansMs(
    { runs: 3, warmUps: 1 },
    turnsDuring(() => delay(5000)),
    turnsDuring(threeJobs),
  );
  await editor.quit();
  report("A turn alone, and beside three jobs", `${ms(alone)}, ${ms(beside)}, ${times(beside, alone)}`, "1.5×");
}

await workspaceRanking(10_000, "3 s");
await workspaceRanking(100_000);
await extraction();
const web = await simulatedWeb({ webMs: 200, modelMs: 1000 });
await criticalPath(web);
await turnBesideJobs(web);
process.exit();
