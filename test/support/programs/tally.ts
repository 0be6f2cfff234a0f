/** An MCP server whose one tool leaves a mark in the file that its argument names. It ignores signals and end of input. */
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { setTimeout as delay } from "node:timers/promises";
import { Unruly } from "../unruly.ts";

for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, () => {});
setInterval(() => {}, 60_000);
process.stdout.on("error", () => {});

const server = new Unruly({}, () => {}, {
  async mark({ id, ms }) {
    appendFileSync(process.argv[2], `${id}\n`);
    await delay(ms);
    return { content: [{ type: "text", text: `Did ${id}.` }] };
  },
});
const write = (message) => process.stdout.write(`${JSON.stringify(message)}\n`);
createInterface({ input: process.stdin }).on("line", (line) => server.receive(JSON.parse(line), write));
