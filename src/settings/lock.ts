/**
 * One writer for each session, across processes. A claim is an empty file named for the session and its process,
 * and counts only while that process lives, so a crash releases it.
 */
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errnoOf, Failure } from "../actors/failure.ts";
import { cortexHome } from "../settings/home.ts";
import { storing } from "./append-log.ts";

const LOCKS = join(cortexHome(), "locks");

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

/** Takes the session, or fails naming its holder. Returns the function that gives it back. */
export function lockSession(sessionId: string): () => void {
  const own = `${sessionId}.${process.pid}.${birthOf(process.pid)}`;
  const remove = (name: string): void => storing(LOCKS, () => rmSync(join(LOCKS, name), { force: true }));
  // Claim first and look second: of two that race, at least one sees the other.
  const claims = storing(LOCKS, () => {
    mkdirSync(LOCKS, { recursive: true, mode: 0o700 });
    writeFileSync(join(LOCKS, own), "", { mode: 0o600 });
    return readdirSync(LOCKS).filter((name) => name.startsWith(`${sessionId}.`) && name !== own);
  });
  for (const claim of claims) {
    const [, pid, birth] = claim.split(".");
    if (birthOf(Number(pid)) === birth) {
      remove(own);
      throw new Failure(
        "locked",
        `Session ${sessionId} is open in another cortex (process ${pid}). Close it there, or fork it.`,
      );
    }
    remove(claim);
  }
  return () => remove(own);
}
