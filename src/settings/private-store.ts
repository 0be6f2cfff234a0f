/** Where conversations go when none may be kept. */
import { spawn } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import type { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";
import { storing } from "./home.ts";

const KEY = "cortex private store";
const IN_MEMORY = "/dev/shm";

let isSettled = false;

/** Undefined if conversations are kept as usual. */
export function privateStore(): string | undefined {
  isSettled = true;
  return getEnvironmentData(KEY) as string | undefined;
}

/** Gives this process, and the threads that it starts from now on, a folder that goes when the process does. */
export function keepNoHistory(): void {
  if (isSettled) throw new Error("The store was loaded before it was known that no history may be kept.");
  const parent = existsSync(IN_MEMORY) ? IN_MEMORY : tmpdir();
  const folder = storing(parent, () => mkdtempSync(join(parent, "cortex-")));
  setEnvironmentData(KEY, folder);
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  // For a process that is killed: its end closes the pipe.
  const sweeper = spawn("/bin/sh", ["-c", 'read -r _; exec /bin/rm -rf "$0"', folder], {
    detached: true,
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
  });
  sweeper.unref();
  (sweeper.stdin as Socket).unref();
}
