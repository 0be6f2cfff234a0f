/** The conversations on disk, as a whole. */
import { readdirSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure, isFailure, unlessMissing } from "../actors/failure.ts";
import { storing } from "../settings/home.ts";
import { CONVERSATIONS, isSessionId, SUFFIXES } from "./files.ts";
import { emptyLogs } from "./log-traces.ts";
import { mayBeIn, readInfo, type SessionInfo } from "./session-info.ts";

const PAGE_SIZE = 50;

type Place = { sessionId: string; updatedMs: number };
export type Page = { sessions: (Place & { info: SessionInfo })[]; nextCursor?: string };

function fileNames(): string[] {
  return storing(CONVERSATIONS, () => unlessMissing(() => readdirSync(CONVERSATIONS))) ?? [];
}

function newestFirst(a: Place, b: Place): number {
  return b.updatedMs - a.updatedMs || (a.sessionId < b.sessionId ? -1 : a.sessionId > b.sessionId ? 1 : 0);
}

/** A session was last used when its transcript last grew; failing that, when it was described. */
function places(folder: string | undefined): Place[] {
  const ranked: string[] = [SUFFIXES.snapshot, SUFFIXES.info, SUFFIXES.transcript];
  const best = new Map<string, number>();
  for (const name of fileNames()) {
    const sessionId = name.slice(0, name.indexOf("."));
    const rank = ranked.indexOf(name.slice(sessionId.length));
    if (rank > (best.get(sessionId) ?? -1) && isSessionId(sessionId)) best.set(sessionId, rank);
  }
  // A folder with few sessions is quickest found by reading, and the newest of many by their times.
  let found = 0;
  return [...best].flatMap(([sessionId, rank]) => {
    if (folder && found < 4 * PAGE_SIZE && !mayBeIn(sessionId, folder)) return [];
    found++;
    const stats = statSync(`${CONVERSATIONS}/${sessionId}${ranked[rank]}`, { throwIfNoEntry: false });
    return stats ? { sessionId, updatedMs: stats.mtimeMs } : [];
  });
}

/** A cursor names the last session of its page, so sessions that come or go do not shift the next page. */
function parseCursor(cursor: string): Place {
  const [, time, sessionId] = /^([\d.]+):(.+)$/.exec(cursor) ?? [];
  if (!time || !sessionId) throw new Failure("invalid", "That cursor is not one of ours. List again without a cursor.");
  return { sessionId, updatedMs: Number(time) };
}

function readableInfo(sessionId: string): SessionInfo | undefined {
  try {
    return readInfo(sessionId);
  } catch (error) {
    // One bad session never breaks the list. Opening it says what is wrong.
    if (isFailure(error, "storage")) return undefined;
    throw error;
  }
}

/** What the last page left, so that going through all the pages looks at each file once. */
let unread: { cursor: string; folder: string | undefined; places: Place[] } | undefined;

function placesAfter(cursor: string | null | undefined, folder: string | undefined): Place[] {
  if (unread && unread.cursor === cursor && unread.folder === folder) return unread.places;
  const after = cursor ? parseCursor(cursor) : undefined;
  return places(folder)
    .filter((place) => !after || newestFirst(place, after) > 0)
    .sort(newestFirst);
}

/** One page of sessions, newest first. Only as many descriptions are read as the page needs. */
export function listSessions({ cwd, cursor }: { cwd?: string | null; cursor?: string | null }): Page {
  const folder = cwd ? resolve(cwd) : undefined;
  const candidates = placesAfter(cursor, folder);
  const sessions: Page["sessions"] = [];
  unread = undefined;
  for (const [index, place] of candidates.entries()) {
    if (folder && !mayBeIn(place.sessionId, folder)) continue;
    const info = readableInfo(place.sessionId);
    if (!info || info.hidden || (folder && resolve(info.cwd) !== folder)) continue;
    const last = sessions[PAGE_SIZE - 1];
    if (last) {
      unread = { cursor: `${last.updatedMs}:${last.sessionId}`, folder, places: candidates.slice(index) };
      return { sessions, nextCursor: unread.cursor };
    }
    sessions.push({ ...place, info });
  }
  return { sessions };
}

/** Removes every file of these sessions, whoever wrote it, and those of their sub-agents. Empties the logs. */
export function deleteSessions(...sessionIds: string[]): void {
  for (const name of fileNames()) {
    if (!sessionIds.some((id) => name.startsWith(`${id}.`) || name.startsWith(`${id}_`))) continue;
    const path = join(CONVERSATIONS, name);
    storing(path, () => rmSync(path, { recursive: true, force: true }));
  }
  emptyLogs();
}
