// Each scenario gets a bench (see run.js) and writes its figures into `out` as it goes.
// Numbers are lower-is-better, except shares ("%"). Booleans are true-is-good.
import { writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { now, sleep, Timeout, until } from "./acp-client.js";
import { cpuMs, kill, killAgent, matching, pssMb } from "./processes.js";

export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

async function timed(action) {
  const start = now();
  await action();
  return now() - start;
}

const words = (count) => Array.from({ length: count }, (_, i) => `w${i} `);
const mcp = (mode) => [
  {
    name: "bench",
    command: process.execPath,
    args: [fileURLToPath(new URL("mcp-server.js", import.meta.url)), mode],
    env: [],
  },
];
const SLEEP = /^sleep 600 $/;
const MCP = /mcp-server\.js \w+ $/;

/** A started agent with one session that has done one turn. */
async function ready(b, mcpServers) {
  const acp = b.spawn();
  await acp.initialize();
  const session = await acp.newSession(mcpServers);
  await b.hello(acp, session);
  return { acp, session };
}

/** Starts a turn whose shell tool runs `sleep 600`, and returns once it is running. */
async function startSlowJob(b, acp, session) {
  writeFileSync(`${b.cwd}/slow-job.sh`, "sleep 600\necho finished\n");
  const turn = b.turn(acp, session, [{ call: b.agent.shell("sh slow-job.sh") }]);
  await until("sleep process", () => matching(SLEEP).length);
  await sleep(300);
  return turn;
}

async function cancelMs(acp, session, turn, out, label) {
  const start = now();
  acp.cancel(session);
  const { stopReason } = await turn.done.catch((error) => ({ stopReason: error.message }));
  out[`${label} (ms)`] = now() - start;
  out[`${label}: answers "cancelled"`] = stopReason === "cancelled";
}

export const scenarios = {
  async start(b, out) {
    const acp = b.spawn();
    b.info.initialize = await acp.initialize();
    out["1 spawn → initialize (ms)"] = now() - acp.spawnedAt;
    const turn = await b.hello(acp, await acp.newSession());
    out["2 spawn → first chunk (ms)"] = turn.firstChunkAt - acp.spawnedAt;
    out["2 CPU to end of first turn (ms)"] = cpuMs();
    out["2 first model request (bytes)"] = Buffer.byteLength(turn.requests[0].raw);
    b.info.tools = turn.requests[0].tools.map((tool) => tool.name);
  },

  async turn(b, out) {
    const { acp, session } = await ready(b);
    const [times, cpu] = [[], cpuMs()];
    for (let i = 0; i < 20; i++) times.push(await timed(() => b.hello(acp, session)));
    out["3 warm turn (ms)"] = median(times);
    out["3 warm turn, mean CPU (ms)"] = (cpuMs() - cpu) / 20;
  },

  async stream(b, out) {
    const { acp, session } = await ready(b);
    await sleep(1000); // Start-up work should not count as streaming CPU.
    const deltas = words(20_000);
    const [from, cpu] = [acp.updates.length, cpuMs()];
    out["4 stream 20k deltas, wall (ms)"] = await timed(() => b.turn(acp, session, [{ deltas }]).done);
    out["4 stream 20k deltas, CPU (ms)"] = cpuMs() - cpu;
    out["4 text whole by end of turn"] = acp.text("agent_message_chunk", from).includes(deltas.join("").trim());
  },

  async tools(b, out) {
    const files = Array.from({ length: 30 }, (_, i) => ({ path: `${b.cwd}/file${i}.txt`, text: `content-${i}-end` }));
    for (const { path, text } of files) writeFileSync(path, `${text}\n`);
    const { acp, session } = await ready(b);
    const turn = b.turn(
      acp,
      session,
      files.map(({ path }) => ({ call: b.agent.read(path) })),
    );
    await turn.done;
    if (!files.every(({ text }, i) => turn.requests[i + 1]?.raw.includes(text)))
      throw new Error("a read result did not reach the model");
    out["5 tool step (ms)"] = (turn.requests[30].at - turn.requests[0].at) / 30;
  },

  async cancel(b, out) {
    const { acp, session } = await ready(b);
    const from = acp.updates.length;
    const turn = b.turn(acp, session, [{ deltas: words(3000), everyMs: 10 }]);
    await until("streamed text", () => acp.text("agent_message_chunk", from).includes("w30 "));
    await cancelMs(acp, session, turn, out, "6 cancel stream");
    await cancelMs(acp, session, await startSlowJob(b, acp, session), out, "6 cancel shell");
    out["6 sleep gone within 3 s"] = await until("end of sleep", () => !matching(SLEEP).length, 3000).then(
      () => true,
      () => false,
    );
  },

  async memory(b, out) {
    const { acp } = await ready(b);
    await sleep(1000);
    out["7 PSS, 1 session (MB)"] = pssMb();
    const times = [];
    for (let i = 1; i < 20; i++) {
      const start = now();
      const session = await acp.newSession();
      times.push(now() - start);
      await b.hello(acp, session);
    }
    await sleep(1000);
    out["7 PSS, 20 sessions (MB)"] = pssMb();
    out["7 further session/new (ms)"] = median(times);
  },

  async load(b, out) {
    const { acp, session } = await ready(b);
    const end = now() + 180_000;
    for (let i = 1; i < 200; i++) {
      await b.hello(acp, session);
      if (now() > end) throw new Timeout(`only ${i} turns in 180 s`);
    }
    await sleep(1000);
    acp.child.stdin.end();
    await sleep(1000);
    await killAgent();
    const next = b.spawn();
    await next.initialize();
    out["8 session/load, 200 turns (ms)"] = await timed(() => next.loadSession(session));
    await sleep(1000); // Some agents go on replaying after they answer.
    out["8 replies replayed (%)"] = new Set(next.text().match(/reply-\d+-end/g)).size / 2;
  },

  async "mcp-hang"(b, out) {
    const acp = b.spawn();
    await acp.initialize();
    const start = now();
    const [created, replied] = ["9 hung MCP: session/new (ms)", "9 hung MCP: first reply (ms)"];
    try {
      const session = await acp.newSession(mcp("hang"), 40_000);
      out[created] = now() - start;
      out[replied] = (await b.hello(acp, session, 40_000 - out[created])).firstChunkAt - start;
    } catch (error) {
      if (!(error instanceof Timeout)) throw error;
      out[created] ??= Infinity;
      out[replied] = Infinity;
    }
  },

  async crash(b, out) {
    const { acp, session } = await ready(b);
    await sleep(1000);
    const from = acp.updates.length;
    const turn = b.turn(acp, session, [{ deltas: words(3000), everyMs: 10 }]);
    await until("streamed text", () => acp.text("agent_message_chunk", from).includes("w300 "));
    const shown = acp.text("agent_message_chunk", from).match(/w\d+/g);
    await killAgent();
    const next = b.spawn();
    await next.initialize();
    out["10 crash: session loads"] = false;
    await next.loadSession(session);
    out["10 crash: session loads"] = true;
    await sleep(1000);
    const kept = new Set(next.text().match(/w\d+/g));
    out["10 crash: earlier reply kept"] = /reply-\d+-end/.test(next.text());
    out["10 crash: last prompt kept"] = next.text("user_message_chunk").includes(turn.marker);
    out["10 crash: shown text kept (%)"] = (100 * shown.filter((word) => kept.has(word)).length) / shown.length;
  },

  async orphans(b, out) {
    const { acp, session } = await ready(b, mcp("stubborn"));
    await until("MCP server", () => matching(MCP).length);
    await startSlowJob(b, acp, session);
    kill(acp.child.pid); // Node then closes the agent's stdin, as an editor would.
    await until("end of children", () => !matching(/./).length, 5000).catch(() => {});
    out["10 top killed: shell child gone in 5 s"] = !matching(SLEEP).length;
    out["10 top killed: MCP child gone in 5 s"] = !matching(MCP).length;
  },

  async "mcp-exit"(b, out) {
    const { acp, session } = await ready(b, mcp("ok"));
    await sleep(1000);
    const ping = async (word) => {
      const call = ({ tools }) => ({
        call: { name: b.agent.mcpTool, ...tools.find((t) => t.namespace && t.name === "ping"), args: { word } },
      });
      const turn = b.turn(acp, session, [call]);
      await turn.done;
      return turn.requests.at(-1).raw.includes(`pong-${word}`);
    };
    if (!(await ping("before"))) throw new Error("the MCP tool did not work before the exit");
    for (const pid of matching(MCP)) kill(pid, "SIGTERM");
    await sleep(1000);
    out["11 MCP exited: next call works"] = await ping("first");
    out["11 MCP exited: call after that works"] = await ping("second");
  },
};
