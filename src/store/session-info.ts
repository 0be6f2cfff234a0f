/** What is known about a session without reading its conversation. */
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import * as z from "zod";
import { onDemand } from "../settings/values.ts";
import { parseJson } from "../text/json.ts";
import { AppendLog, readLog } from "./append-log.ts";
import { CONVERSATIONS, pathOf, SUFFIXES } from "./files.ts";
import { readSnapshot } from "./history.ts";

const agentSession = onDemand(() =>
  z.object({
    /** The name of an outside agent; absent for cortex's own. */
    agent: z.string().optional(),
    /** The id under which the agent now knows the session. The editor's id never changes; this one may. */
    agentSessionId: z.string(),
  }),
);

const sessionInfo = onDemand(() =>
  agentSession().extend({
    cwd: z.string(),
    additionalDirectories: z.array(z.string()).optional(),
    title: z.string().optional(),
    /** The user chose the title, so no generated one replaces it. */
    titleIsUsers: z.boolean().optional(),
    /** The values of the agent's config options, by id. */
    config: z.record(z.string(), z.string()).optional(),
    systemPrompt: z.unknown().optional(),
    forkedFrom: z.string().optional(),
    /** Its retired sessions and sub-sessions, which are wiped with it. */
    owned: z.array(agentSession()).optional(),
    /** It is one of those, so it is in no list. */
    hidden: z.boolean().optional(),
    /** What the agent lacks of the conversation, and gets as context with the next prompt. */
    unsent: z.enum(["all", "last"]).optional(),
  }),
);

export type SessionInfo = z.infer<ReturnType<typeof sessionInfo>>;

/** Undefined for an unknown session. One that only Snowflake's CLI has opened is described from its snapshot. */
export function readInfo(sessionId: string): SessionInfo | undefined {
  const own = readLog(pathOf(sessionId, "info"), sessionInfo())?.records.at(-1);
  if (own) return own;
  const snapshot = readSnapshot(sessionId);
  if (!snapshot?.working_directory || snapshot.session_type === "subagent") return undefined;
  const title = snapshot.title && !snapshot.title.startsWith("Chat for session:") ? snapshot.title : undefined;
  return { agentSessionId: sessionId, cwd: snapshot.working_directory, title };
}

/** False if the session is surely not in the folder `cwd`. Much quicker than `readInfo`, for a search of thousands. */
export function mayBeIn(sessionId: string, cwd: string): boolean {
  try {
    const text = readFileSync(`${CONVERSATIONS}/${sessionId}${SUFFIXES.info}`, "utf8");
    const last = parseJson(text.slice(text.lastIndexOf("\n", text.length - 2) + 1)) as { cwd?: unknown } | undefined;
    return typeof last?.cwd !== "string" || last.cwd === cwd || resolve(last.cwd) === cwd;
  } catch {
    return true;
  }
}

/** Appends the whole record, so a write that is cut short leaves the one before it in force. */
export function writeInfo(sessionId: string, info: SessionInfo): void {
  new AppendLog<SessionInfo>(pathOf(sessionId, "info")).appendAndClose([info]);
}
