/**
 * How soon the terminal client takes keys, and how soon it echoes one while an answer streams.
 * Times run from the write to the pseudo-terminal until the text has come back from it.
 */
import { createServer } from "node:http";
import { setTimeout as delay } from "node:timers/promises";
import pty from "node-pty";
import { chunk } from "../support/model-wire.ts";
import { BIN, median, ms, report, setUp } from "./measure.ts";

const STARTS = 15;
const KEYSTROKES = 150;
const KEY_GAP_MS = 40;
const WINDOW = { cols: 160, rows: 48 };
/** Some 500 tokens a second, which is faster than most models. */
const STREAM = { characters: 20, everyMs: 10 };

const PROSE = "The **supervisor** restarts a `child` that fails, and each restart waits longer than the last. ";
const CODE = "export function backOff(attempt: number): number {\n  return Math.min(10 * 2 ** attempt, 5_000);\n}\n\n";
const TABLE = `| Actor | Policy |\n|---|---|\n${"| `gateway` | 다시 시작, with back-off 🎉 |\n".repeat(20)}\n`;
const ANSWER = `## Restarts\n\n${PROSE.repeat(5)}\n\n\`\`\`ts\n${CODE.repeat(8)}\`\`\`\n\n${`- ${PROSE}\n`.repeat(4)}\n${TABLE}`;

/** A model whose answer never ends. */
function startModel() {
  const server = createServer((request, response) => {
    if (request.method === "GET") return response.end('{"data":[{"id":"endless","context_length":100000000}]}');
    request.resume();
    response.writeHead(200, { "content-type": "text/event-stream" });
    let at = 0;
    const timer = setInterval(() => {
      response.write(chunk({ content: (ANSWER + ANSWER).slice(at, at + STREAM.characters) }));
      at = (at + STREAM.characters) % ANSWER.length;
    }, STREAM.everyMs);
    response.on("close", () => clearInterval(timer));
  });
  return new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(server)));
}

/** A conversation as Snowflake's CLI stores one. */
function storeSession(home, cwd, turns) {
  const message = (role, text, n) => JSON.stringify({ role, id: `${role}-${n}`, content: [{ type: "text", text }] });
  const turn = (_, n) => `${message("user", `Question ${n}`, n)}\n${message("assistant", ANSWER, n)}\n`;
  home.write("conversations/long.history.jsonl", Array.from({ length: turns }, turn).join(""));
  home.write("conversations/long.json", { session_id: "long", title: "Long", working_directory: cwd });
}

function open(args, options) {
  const child = pty.spawn(process.execPath, [BIN, ...args], { ...WINDOW, ...options, name: "xterm-256color" });
  const exited = new Promise((resolve) => child.onExit(resolve));
  const msUntil = (text) =>
    new Promise((resolve) => {
      const startedMs = performance.now();
      let seen = "";
      const listener = child.onData((data) => {
        seen = seen.slice(-text.length) + data;
        if (!seen.includes(text)) return;
        listener.dispose();
        resolve(performance.now() - startedMs);
      });
    });
  const echo = (keys, text) => {
    const echoed = msUntil(text);
    child.write(keys);
    return echoed;
  };
  const close = () => {
    child.kill("SIGTERM");
    return exited;
  };
  return { msUntil, echo, close };
}

async function readyMs(options) {
  const startedMs = performance.now();
  const client = open([], options);
  await client.msUntil("Ask anything");
  await client.echo("§", "§");
  const passedMs = performance.now() - startedMs;
  await client.msUntil("standard");
  await client.close();
  return passedMs;
}

async function echoesMs(args, options) {
  const client = open(args, options);
  const openedMs = await client.msUntil("standard");
  await client.echo("Go\r", "Working");
  const times = [];
  for (let key = 0; key < KEYSTROKES; key++) {
    // A character that nothing else on the screen has, in place of the one before.
    const letter = String.fromCodePoint(0x100 + key);
    times.push(await client.echo(`\x7f${letter}`, letter));
    await delay(KEY_GAP_MS + (key % 7));
  }
  await client.close();
  return { openedMs, times };
}

function reportSpread(figure, times, target) {
  report(`${figure}: median, slowest of ${times.length}`, `${ms(median(times))}, ${ms(Math.max(...times))}`, target);
}

const server = await startModel();
const { home, workspace, env } = setUp({ model: { url: `http://127.0.0.1:${server.address().port}` } });
const place = { cwd: workspace.root, env };

report("Ready for typing, with no code cache yet", ms(await readyMs(place)), "400 ms");
const starts = [];
for (let run = 0; run < STARTS; run++) starts.push(await readyMs(place));
reportSpread("Ready for typing", starts, "400 ms");
reportSpread("Echo while streaming, new session", (await echoesMs([], place)).times, "30 ms");
storeSession(home, workspace.root, 2_000);
const long = await echoesMs(["--resume", "long"], place);
reportSpread("Echo while streaming, 2,000-turn session", long.times, "30 ms");
report("Resuming that session", ms(long.openedMs));
server.close();
