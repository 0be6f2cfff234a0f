/**
 * `cortex auth`, and all else that the command line needs of logins. This is a bundle of its own, with its own
 * `Failure` class, so expected failures leave it as values.
 */

import { Failure } from "../actors/failure.ts";
import { resolveConnection } from "../snowflake/connection.ts";
import { type AuthOptions, terminalDialogue } from "./auth-dialogue.ts";
import { logIn } from "./auth-login.ts";
import { logOut } from "./auth-logout.ts";
import { showStatus } from "./auth-status.ts";
import { aside } from "./say.ts";

export { missingSource, probeSource } from "./auth-probe.ts";

const VERBS = { login: logIn, status: showStatus, logout: logOut };

function problemOf(work: Promise<unknown>): Promise<string | undefined> {
  return work.then(
    () => undefined,
    (error) => (error instanceof Failure ? error.message : Promise.reject(error)),
  );
}

/** Why the connection named with `-c` cannot be used, if it cannot. Nothing is sent to it. */
export function connectionProblem(name: string): Promise<string | undefined> {
  return problemOf(resolveConnection({ flag: name }));
}

/** Resolves with the exit code. */
export async function runAuth(verb: keyof typeof VERBS, options: AuthOptions): Promise<number> {
  const dialogue = terminalDialogue();
  const problem = await problemOf(VERBS[verb](options, dialogue)).finally(dialogue.close);
  if (problem) aside(`cortex: ${problem}`);
  return problem ? 1 : 0;
}
