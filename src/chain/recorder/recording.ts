import { randomUUID } from "node:crypto";
import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { Failure, isFailure } from "../../actors/failure.ts";
import { tryLock } from "../../settings/lock.ts";
import type { AppendLog, LogContents } from "../../store/append-log.ts";
import { unknownSession } from "../../store/files.ts";
import { readHistory } from "../../store/history.ts";
import { readInfo, type SessionInfo, writeInfo } from "../../store/session-info.ts";
import { type Entry, readTranscript, transcriptLog } from "../../store/transcript.ts";
import { headline } from "../../text/display.ts";
import { transcriptOf } from "./adopt.ts";
import { note, openTurns, replay } from "./replay.ts";

const TITLE_LENGTH = 80;

/** The state of the moment, which a load gets afresh. */
const NOT_HISTORY = new Set(["available_commands_update", "current_mode_update", "notice"]);

const configOptions = z.array(z.object({ id: z.string(), currentValue: z.unknown() }));

export function storedInfo(sessionId: string): SessionInfo {
  const info = readInfo(sessionId);
  if (!info) throw unknownSession(sessionId);
  return info;
}

function storedEntries(sessionId: string, info: SessionInfo): LogContents<Entry> {
  return readTranscript(sessionId) ?? { records: transcriptOf(readHistory(info.agentSessionId)), damaged: 0 };
}

function lockSession(sessionId: string): () => void {
  const { unlock, holder } = tryLock(sessionId);
  if (unlock) return unlock;
  throw new Failure(
    "locked",
    `Session ${sessionId} is open in another cortex (process ${holder}). Close it there, or fork it.`,
  );
}

/** The record of one session that this process holds open. */
export class Recording {
  readonly sessionId: string;
  #info: SessionInfo;
  readonly #log: AppendLog<Entry>;
  readonly #unlock: () => void;
  readonly #tell: (update: SessionUpdate) => void;
  readonly #turns = new Set<string>();
  #saving = true;
  #closed = false;

  /** Takes the session's lock. `tell` shows the editor something that is not to be recorded. */
  constructor(sessionId: string, info: SessionInfo, tell: (update: SessionUpdate) => void) {
    this.#unlock = lockSession(sessionId);
    this.sessionId = sessionId;
    this.#info = info;
    this.#tell = tell;
    this.#log = transcriptLog(sessionId);
  }

  get info(): SessionInfo {
    return this.#info;
  }

  describe(changes: Partial<SessionInfo>): void {
    const info = { ...this.#info, ...changes };
    writeInfo(this.sessionId, info);
    this.#info = info;
  }

  /** A session opens even where this cannot be written down. */
  reopenedAt(place: Partial<SessionInfo>): void {
    this.#save(() => this.describe(place));
  }

  /** Starts this record as a copy of another's. */
  copyFrom(sessionId: string, info: SessionInfo): void {
    this.#log.appendAll(storedEntries(sessionId, info).records);
  }

  /** Reads the record back, and ends the turns that a killed process left open. Gives what a load would replay. */
  recover(): SessionUpdate[] {
    const stored = readTranscript(this.sessionId);
    const { records, damaged } = stored ?? storedEntries(this.sessionId, this.#info);
    const cuts = openTurns(records)
      .filter((turnId) => !this.#turns.has(turnId))
      .map((turnId): Entry => ({ type: "end", turnId, outcome: "cut" }));
    const unwritten = stored ? cuts : records;
    if (unwritten.length > 0) this.#save(() => this.#log.appendAll(unwritten));
    const { title } = this.#info;
    return [
      ...replay(records.concat(cuts)),
      ...(damaged > 0
        ? [note(`${damaged} damaged ${damaged === 1 ? "record" : "records"} of this session could not be read.`)]
        : []),
      ...(title ? [{ sessionUpdate: "session_info_update", title } as const] : []),
    ];
  }

  /** Returns the function that records the turn's end. The first prompt with words in it gives the title. */
  beginTurn(prompt: ContentBlock[]): (outcome: string) => void {
    const turnId = randomUUID();
    this.#turns.add(turnId);
    this.#save(() => this.#log.append({ type: "prompt", turnId, origin: "user", prompt }));
    const words = this.#info.title
      ? ""
      : prompt
          .map((block) => (block.type === "text" ? block.text : ""))
          .join(" ")
          .trim();
    if (words && !/^\/[\w-]+(\s|$)/.test(words)) {
      const update = { sessionUpdate: "session_info_update", title: headline(words, TITLE_LENGTH) } as const;
      if (this.record(update)) this.#tell(update);
    }
    return (outcome) => {
      this.#turns.delete(turnId);
      this.#save(() => this.#log.append({ type: "end", turnId, outcome }));
      this.#log.syncSoon();
    };
  }

  /** Call this before the editor is shown `update`. False if it should not be shown. */
  record(update: SessionUpdate): boolean {
    if (update.sessionUpdate === "config_option_update") this.noteConfig(update.configOptions);
    else if (update.sessionUpdate === "session_info_update") {
      const { title } = update;
      if (title && this.#info.titleIsUsers) return false;
      if (title) this.#save(() => this.describe({ title }));
    } else if (!NOT_HISTORY.has(update.sessionUpdate)) this.#save(() => this.#log.append({ type: "update", update }));
    return true;
  }

  /** Keeps the agent's current choices, to give them back when the session is opened again. */
  noteConfig(options: unknown): void {
    const config = configIn(options);
    if (config && JSON.stringify(config) !== JSON.stringify(this.#info.config))
      this.#save(() => this.describe({ config }));
  }

  close(): void {
    this.#closed = true;
    this.#log.close();
    this.#unlock();
  }

  /** A disk that fails must not stop the messages, but the user must know that they are not being kept. */
  #save(write: () => void): void {
    if (this.#closed) return;
    try {
      write();
      this.#saving = true;
    } catch (error) {
      if (!isFailure(error, "storage")) throw error;
      if (this.#saving) this.#tell(note(`This session is not being saved. ${error.message}`));
      this.#saving = false;
    }
  }
}

export function configIn(options: unknown): SessionInfo["config"] {
  const values = configOptions
    .safeParse(options)
    .data?.flatMap(({ id, currentValue }) => (typeof currentValue === "string" ? [[id, currentValue]] : []));
  return values && Object.fromEntries(values);
}
