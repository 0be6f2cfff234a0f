/** The unruly server on stdio. Its arguments are its traits, and it keeps a `journal` in its working directory. */
import { appendFileSync, existsSync } from "node:fs";
import { createInterface } from "node:readline";
import { Unruly } from "../unruly.ts";

const traits = Object.fromEntries(process.argv.slice(2).map((name) => [name, true]));
const note = (event) => appendFileSync("journal", `${process.pid} ${event}\n`);

function die(lastWords) {
  process.stderr.write(`${lastWords}\n`);
  process.exit(3);
}

if (traits.stubborn) {
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
  setInterval(() => {}, 60_000);
}
note("started");
if (traits.broken || existsSync("broken")) die(`The key ${process.env.API_KEY} was refused.`);
if (traits.noisy) process.stdout.write('Listening on stdio\n{"level":"info"}\n');

const { env, argv, pid } = process;
const server = new Unruly(traits, note, {
  whoami: () => ({ structuredContent: { pid, cwd: process.cwd(), args: argv.slice(2), env } }),
  exit: () => die("Out of cheese."),
  spin() {
    // Blocks its only thread as a loop would, and costs the other tests no processor.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  },
});
function write(message) {
  const sloppy = JSON.stringify([{ error: null, took: 1, ...message }]);
  process.stdout.write(`${traits.noisy ? "working... " : ""}${traits.sloppy ? sloppy : JSON.stringify(message)}\r\n`);
}
createInterface({ input: process.stdin }).on("line", (line) => server.receive(JSON.parse(line), write));
