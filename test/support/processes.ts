import { execFileSync } from "node:child_process";

function table() {
  const lines = execFileSync("ps", ["-A", "-o", "pid=,ppid=,stat=,args="], { encoding: "utf8" }).trim().split("\n");
  return lines.map((line) => {
    const [pid, parent, state, ...args] = line.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), state, command: args.join(" ") };
  });
}

/** A zombie has ended; in a container, nothing may be there to reap it. */
export const isRunning = (...pids) => table().some(({ pid, state }) => pids.includes(pid) && !state.startsWith("Z"));

export function descendantsOf(pid) {
  const all = table();
  const below = (parent) => all.filter((row) => row.parent === parent).flatMap((row) => [row, ...below(row.pid)]);
  return below(pid);
}

export const processesWith = (text) => table().filter(({ command }) => command.includes(text));
