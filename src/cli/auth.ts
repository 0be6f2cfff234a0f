/**
 * `cortex auth`, and all else that the command line needs of logins. This is a bundle of its own, with its own
 * `Failure` class, so expected failures leave it as values.
 */
import { Failure } from "../actors/failure.ts";
import { resolveConnection } from "../snowflake/connection.ts";
import { printable } from "../text/display.ts";
import { type AuthOptions, type Dialogue, terminalDialogue } from "./auth-dialogue.ts";
import { logIn } from "./auth-login.ts";
import { logOut } from "./auth-logout.ts";
import { showStatus } from "./auth-status.ts";

export { connectionProfile } from "../snowflake/connection.ts";
export { missingSource, probeSource } from "./auth-probe.ts";
export type { AuthOptions, Dialogue };

const VERBS = { login: logIn, status: showStatus, logout: logOut };

function problemOf(work: Promise<unknown>): Promise<string | undefined> {
  return work.then(
    () => undefined,
    (error) => (error instanceof Failure ? error.message : Promise.reject(error)),
  );
}

/** Walks the user through a login, by any means of asking. Gives the reason if no source came of it. */
export function walkThroughLogin(options: AuthOptions, dialogue: Dialogue): Promise<string | undefined> {
  return problemOf(logIn(options, dialogue));
}

/** Why the connection named with `-c` cannot be used, if it cannot. Nothing is sent to it. */
export function connectionProblem(name: string): Promise<string | undefined> {
  return problemOf(resolveConnection({ flag: name }));
}

/** Resolves with the exit code. */
export async function runAuth(verb: keyof typeof VERBS, options: AuthOptions): Promise<number> {
  const dialogue = terminalDialogue();
  const problem = await problemOf(VERBS[verb](options, dialogue)).finally(dialogue.close);
  if (problem) process.stderr.write(`cortex: ${printable(problem)}\n`);
  return problem ? 1 : 0;
}
