/**
 * Locks across processes. A claim is an empty file named for the lock and its process, and counts only while that
 * process lives, so a crash releases it.
 */
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { errnoOf, Failure, unlessMissing } from "../actors/failure.ts";
import { cortexHome, storing } from "./home.ts";

const LOCKS = join(cortexHome(), "locks");
const WAIT_MS = 60_000;
const RETRY_MS = 30;

let claimsMade = 0;
let ownBirth: string | undefined;

/** Tells a process from a later one with the same pid, where the system can. Undefined if it is dead. */
function birthOf(pid: number): string | undefined {
  try {
    if (process.platform !== "linux") return process.kill(pid, 0) && "0";
    const [state, ...fields] = readFileSync(`/proc/${pid}/stat`, "latin1")
      .replace(/^.*\) /s, "")
      .split(" ");
    return state === "Z" ? undefined : fields[18];
  } catch (error) {
    if (errnoOf(error)) return undefined;
    throw error;
  }
}

function prefixOf(name: string): string {
  return `${name.replace(/[^\w-]/g, "_").slice(-200)}.`;
}

/** The pid of a lock's holder, without trying to take it. */
export function holderOf(name: string): number | undefined {
  const claims = storing(LOCKS, () => unlessMissing(() => readdirSync(LOCKS))) ?? [];
  const holders = claims.filter((claim) => claim.startsWith(prefixOf(name))).map((claim) => claim.split("."));
  return Number(holders.find(([, pid, birth]) => birthOf(Number(pid)) === birth)?.[1]) || undefined;
}

export type Attempt = { unlock: () => void; holder?: undefined } | { unlock?: undefined; holder: number };

/** Takes the lock, or gives the pid of its holder, which may be this process. */
export function tryLock(name: string): Attempt {
  const prefix = prefixOf(name);
  ownBirth ??= birthOf(process.pid);
  const own = `${prefix}${process.pid}.${ownBirth}.${claimsMade++}`;
  const remove = (claim: string): void => storing(LOCKS, () => rmSync(join(LOCKS, claim), { force: true }));
  // Claim first and look second: of two that race, at least one sees the other.
  const claims = storing(LOCKS, () => {
    mkdirSync(LOCKS, { recursive: true, mode: 0o700 });
    writeFileSync(join(LOCKS, own), "", { mode: 0o600 });
    return readdirSync(LOCKS).filter((claim) => claim.startsWith(prefix) && claim !== own);
  });
  for (const claim of claims) {
    const [, pid, birth] = claim.split(".");
    const isLive = birthOf(Number(pid)) === birth;
    remove(isLive ? own : claim);
    if (isLive) return { holder: Number(pid) };
  }
  return { unlock: () => remove(own) };
}

/** Waits for the lock, and holds it for `work`. Not for a worker thread, which can die while its process lives. */
export async function withLock<T>(name: string, work: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + WAIT_MS;
  for (;;) {
    const { unlock, holder } = tryLock(name);
    if (unlock) return work().finally(unlock);
    if (performance.now() > deadline) {
      throw new Failure("locked", `Process ${holder} has held ${name} for a minute. End it, or try again later.`);
    }
    await delay(Math.random() * RETRY_MS);
  }
}
