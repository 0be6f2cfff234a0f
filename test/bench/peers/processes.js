// The benchmark runs in network and PID namespaces of its own, one agent at a time. So nothing
// but the mock is reachable, and every other process in /proc was started by that agent.
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { until } from "./acp-client.js";

const outside = process.env.BENCH_OUTER_PID_NS;
const namespace = readlinkSync("/proc/self/ns/pid");
const isolated = Boolean(outside) && outside !== namespace && process.ppid === 1;

/** Runs this program again inside fresh namespaces, unless it is already there. */
export function isolate() {
  if (isolated) return;
  if (outside) throw new Error("could not enter a PID namespace");
  const flags = [...(process.getuid() ? ["--map-root-user"] : []), "--net", "--pid", "--kill-child", "--mount-proc"];
  const init = ["sh", "-c", 'ip link set lo up && "$@"; exit $?', "sh"]; // As PID 1, sh reaps orphans.
  const env = {
    PATH: `${process.env.PATH}:/usr/sbin:/sbin`,
    CORTEX_BIN: process.env.CORTEX_BIN,
    BENCH_OUTER_PID_NS: namespace,
  };
  const { status, error } = spawnSync("unshare", [...flags, ...init, ...process.argv], { stdio: "inherit", env });
  if (error) throw error;
  process.exit(status ?? 1);
}

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // It has just exited.
  }
}
const stat = (pid) =>
  read(pid, "stat")
    .replace(/^.*\) /s, "")
    .split(" ");
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** The live processes of the agent under test, orphans included. */
export function agentPids() {
  if (!isolated) throw new Error("not isolated");
  return readdirSync("/proc")
    .map(Number)
    .filter((pid) => pid > 1 && pid !== process.pid && /^[^ZX]/.test(stat(pid)[0]));
}

export const matching = (pattern) =>
  agentPids().filter((pid) => pattern.test(read(pid, "cmdline").replaceAll("\0", " ")));
export const pssMb = () =>
  sum(agentPids().map((pid) => Number(/^Pss:\s+(\d+)/m.exec(read(pid, "smaps_rollup"))?.[1] ?? 0))) / 1024;
/** User and system time, reaped children included, in 10 ms ticks. */
export const cpuMs = () => sum(agentPids().flatMap((pid) => stat(pid).slice(11, 15).map(Number))) * 10;

/** How often anything in the namespace has tried an address beyond loopback. */
export function unroutable() {
  const [keys, values] = read("self", "net/snmp")
    .split("\n")
    .map((line) => line.split(" "));
  return Number(values[keys.indexOf("OutNoRoutes")]);
}

export function kill(pid, signal = "SIGKILL") {
  try {
    process.kill(pid, signal);
  } catch {} // Already gone.
}

/** Freezes the tree first, so that no child gets to react to its parent's death. */
export function killAgent() {
  return until("end of the agent", () => {
    const pids = agentPids();
    for (const signal of ["SIGSTOP", "SIGKILL"]) for (const pid of pids) kill(pid, signal);
    return pids.length === 0;
  });
}
