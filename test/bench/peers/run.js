// Runs the scenarios against each agent in turn and prints the medians. docs/benchmarks.md gives the method.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { AcpClient, now, sleep } from "./acp-client.js";
import { agents } from "./agents.js";
import { startModelServer } from "./model-server.js";
import { isolate, killAgent, unroutable } from "./processes.js";
import { table } from "./report.js";
import { scenarios } from "./scenarios.js";

const { values: options } = parseArgs({
  options: {
    peers: { type: "string" },
    agents: { type: "string" },
    only: { type: "string", default: Object.keys(scenarios).join() },
    runs: { type: "string", default: "3" },
    json: { type: "boolean" },
    verbose: { type: "boolean" },
  },
});

function pick(list, known) {
  const unknown = list.split(",").find((name) => !Object.hasOwn(known, name));
  if (unknown === undefined) return list.split(",");
  console.error(`unknown name "${unknown}"; choose from ${Object.keys(known).join(", ")}`);
  process.exit(2);
}
const names = pick(options.agents ?? (options.peers ? Object.keys(agents).join() : "cortex"), agents);
const chosen = pick(options.only, scenarios);

isolate();
const peers = resolve(options.peers ?? ".");
const root = mkdtempSync(join(tmpdir(), "acp-bench-"));
// Pages of a Node binary that this program also maps would count only in part towards the agent's PSS.
cpSync(process.execPath, join(root, "bin", "node"));
const model = await startModelServer();
const results = Object.fromEntries(names.map((name) => [name, { info: {}, samples: {}, errors: [] }]));
let turns = 0;

function locate(command) {
  if (command.includes("/")) return resolve(command);
  return (
    process.env.PATH.split(delimiter)
      .map((dir) => join(dir, command))
      .find(existsSync) ?? command
  );
}

/** What a scenario works with: a throw-away HOME and project, and ways to start and prompt the agent. */
function createBench(name) {
  const agent = agents[name];
  const [home, cwd, tmp] = ["home", "project", "tmp"].map((dir) => join(root, name, dir));
  const { command, env, files = {} } = agent.launch({ peers, url: model.url });
  const PATH = [...(name === "cortex" ? [] : [`${peers}/node/bin`]), join(root, "bin"), "/usr/bin", "/bin"].join(
    delimiter,
  );
  for (const dir of [home, cwd, tmp]) mkdirSync(dir, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === "string" ? content : JSON.stringify(content));
  }

  const bench = {
    agent,
    cwd,
    info: results[name].info,
    spawn() {
      bench.acp = new AcpClient(locate(command[0]), command.slice(1), {
        cwd,
        env: { PATH, HOME: home, TMPDIR: tmp, ...env },
      });
      return bench.acp;
    },

    /** Sends a prompt. The model gives `replies` in order, then "done". Other requests are side requests. */
    turn(acp, session, replies, ms) {
      const turn = { marker: `prompt-${++turns}-end`, requests: [] };
      model.script = (request) => {
        if (!request.raw.includes(turn.marker) || !request.tools.some((tool) => tool.name === agent.shell("").name))
          return;
        const reply = replies[turn.requests.push({ ...request, at: now() }) - 1] ?? { deltas: ["done"] };
        return typeof reply === "function" ? reply(request) : reply;
      };
      turn.done = acp.prompt(session, `Please handle ${turn.marker}`, ms);
      turn.done.catch(() => {}); // Scenarios that kill the agent never await it.
      return turn;
    },

    /** A whole turn with a one-chunk reply, checked to have arrived. */
    async hello(acp, session, ms) {
      const [from, text] = [acp.updates.length, `reply-${turns + 1}-end`];
      const turn = bench.turn(acp, session, [{ deltas: [text] }], ms);
      await turn.done;
      const find = () =>
        acp.updates
          .slice(from)
          .find((u) => u.sessionUpdate === "agent_message_chunk" && u.content?.text?.includes(text));
      for (let i = 0; i < 1000 && !find(); i++) await sleep(1);
      if (!find())
        throw new Error(`the reply did not arrive; got "${acp.text("agent_message_chunk", from).slice(0, 200)}"`);
      return { ...turn, firstChunkAt: find().at };
    },
  };
  return bench;
}

async function attempt(name, label, scenario) {
  const [bench, out, start, blocked] = [createBench(name), {}, now(), unroutable()];
  try {
    await scenario(bench, out);
  } catch (error) {
    results[name].errors.push(`${label}: ${error.message}`);
    console.error(`${name} ${label} FAILED: ${error.message}`);
  }
  await killAgent();
  if (unroutable() > blocked)
    results[name].errors.push(`${label}: tried the missing network, so its times may be inflated`);
  console.error(
    `${name} ${label} ${((now() - start) / 1000).toFixed(1)} s ${JSON.stringify(out, (_, v) => (typeof v === "number" ? v.toFixed(1) : v))}`,
  );
  if (options.verbose)
    console.error({
      stderr: bench.acp?.stderr,
      updates: bench.acp?.updates.slice(-6).map((u) => JSON.stringify(u).slice(0, 500)),
    });
  return out;
}

const copy = (from, to) => execFileSync("cp", ["-a", join(root, from), join(root, to)]);

try {
  // One unmeasured start does the first-run work (databases, compile caches). Every sample starts from a copy of its result.
  for (const name of names) {
    await attempt(name, "warm-up", async (bench, out) => {
      await scenarios.start(bench, out);
      await sleep(500);
      bench.acp.child.stdin.end();
      for (let i = 0; i < 30 && bench.acp.child.exitCode === null; i++) await sleep(100);
    });
    copy(name, `${name}.warm`);
  }
  for (let run = 0; run < Number(options.runs); run++) {
    for (const scenario of chosen) {
      for (const name of names) {
        rmSync(join(root, name), { recursive: true });
        copy(`${name}.warm`, name);
        const out = await attempt(name, scenario, scenarios[scenario]);
        const { samples } = results[name];
        for (const [metric, value] of Object.entries(out)) samples[metric] = [...(samples[metric] ?? []), value];
      }
    }
  }
} finally {
  rmSync(root, { recursive: true, force: true });
}

const output = options.json ? JSON.stringify(results, (_, v) => (v === Infinity ? "Infinity" : v), 1) : table(results);
process.stdout.write(`${output}\n`, () => process.exit(0));
