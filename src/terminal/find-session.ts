import type { ClientContext, SessionInfo } from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../actors/failure.ts";
import { headline } from "../text/display.ts";

/** Newest first, a page at a time. */
export async function* listAll(agent: ClientContext, cwd?: string): AsyncGenerator<SessionInfo> {
  let cursor: string | null | undefined;
  do {
    const page = await agent.request("session/list", { cwd, cursor });
    yield* page.sessions;
    cursor = page.nextCursor;
  } while (cursor);
}

/** `which` is an id, or `last` for the latest session in `cwd`. */
export async function findSession(agent: ClientContext, which: string, cwd: string): Promise<SessionInfo> {
  if (which !== "last") {
    for await (const session of listAll(agent)) if (session.sessionId === which) return session;
    throw new Failure("not_found", `There is no session "${headline(which, 140)}". See cortex conversations list.`);
  }
  // Editors open sessions to which nothing is ever said, and those have no title.
  let untitled: SessionInfo | undefined;
  for await (const session of listAll(agent, cwd)) {
    if (session.title) return session;
    untitled ??= session;
  }
  if (untitled) return untitled;
  throw new Failure("not_found", `No session has been held in ${cwd} yet. See cortex conversations list --all.`);
}
