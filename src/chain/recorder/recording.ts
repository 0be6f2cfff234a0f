import { randomUUID } from "node:crypto";
import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import type { AppendLog, LogContents } from "../../store/append-log.ts";
import { deleteSessions } from "../../store/catalogue.ts";
import { unknownSession } from "../../store/files.ts";
import { readHistory } from "../../store/history.ts";
import { readInfo, type SessionInfo, writeInfo } from "../../store/session-info.ts";
import { type Entry, readTranscript, transcriptLog } from "../../store/transcript.ts";
import { headline } from "../../text/display.ts";
import { transcriptOf } from "./adopt.ts";
import { CommandList } from "./command-list.ts";
import { Keeper } from "./keeper.ts";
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

export function storedEntries(sessionId: string, info: SessionInfo): LogContents<Entry> {
  return readTranscript(sessionId) ?? { records: transcriptOf(readHistory(info.agentSessionId)), damaged: 0 };
}

/** The record of one session that this process holds open. */
export class Recording {
  readonly sessionId: string;
  readonly commands = new CommandList();
  #info: SessionInfo;
  #infoIsSaved = true;
  #log: AppendLog<Entry>;
  readonly #keeper: Keeper;
  readonly #tell: (update: SessionUpdate) => void;
  /** The turns that this process began and has not ended. */
  readonly #turns = new Set<string>();

  /** Fails if another process holds the session. `tell` shows the editor an update of the recorder's own. */
  constructor(sessionId: string, info: SessionInfo, tell: (update: SessionUpdate) => void) {
    this.#keeper = new Keeper(sessionId);
    this.sessionId = sessionId;
    this.#info = info;
    this.#tell = tell;
    this.#log = transcriptLog(sessionId);
  }

  get info(): SessionInfo {
    return this.#info;
  }

  /** Holds at once, and is written as soon as it can be. */
  describe(changes: Partial<SessionInfo>): void {
    this.#info = { ...this.#info, ...changes };
    this.#infoIsSaved = this.#keeper.save(() => writeInfo(this.sessionId, this.#info));
  }

  /** Starts this record as a copy of another's. */
  copyFrom(sessionId: string, info: SessionInfo): void {
    this.#append(storedEntries(sessionId, info).records);
  }

  /** Reads the record back, and ends the turns that a killed process left open. Gives what a load would replay. */
  recover({ replaying }: { replaying: boolean }): SessionUpdate[] {
    const stored = readTranscript(this.sessionId);
    const { records, damaged } = stored ?? storedEntries(this.sessionId, this.#info);
    const cuts = openTurns(records)
      .filter((turnId) => !this.#turns.has(turnId))
      .map((turnId): Entry => ({ type: "end", turnId, outcome: "cut" }));
    const unwritten = stored ? cuts : records;
    if (unwritten.length > 0) this.#append(unwritten);
    if (!replaying) return [];
    const news = this.#keeper.news();
    const { title } = this.#info;
    return [
      ...replay(records.concat(cuts)),
      ...(damaged > 0
        ? [note(`${damaged} damaged ${damaged === 1 ? "record" : "records"} of this session could not be read.`)]
        : []),
      ...(news ? [note(news)] : []),
      ...(title ? [{ sessionUpdate: "session_info_update", title } as const] : []),
    ];
  }

  /** Returns the function that records the turn's end. The first prompt with words in it gives the title. */
  beginTurn(prompt: ContentBlock[]): (outcome: string) => void {
    const turnId = randomUUID();
    this.#turns.add(turnId);
    this.#append([{ type: "prompt", turnId, origin: "user", prompt }]);
    this.#tellOfSaving();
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
      this.#append([{ type: "end", turnId, outcome }]);
      this.#tellOfSaving();
      this.#log.syncSoon();
    };
  }

  /** Call this before the editor is shown `update`. False if it should not be shown. */
  record(update: SessionUpdate): boolean {
    if (update.sessionUpdate === "config_option_update") this.noteConfig(update.configOptions);
    else if (update.sessionUpdate === "session_info_update") {
      const { title } = update;
      if (title && this.#info.titleIsUsers) return false;
      if (title) this.describe({ title });
    } else if (!NOT_HISTORY.has(update.sessionUpdate)) {
      this.#append([{ type: "update", update }]);
      this.#tellOfSaving();
    }
    return true;
  }

  /** Keeps the agent's current choices, to give them back when the session is opened again. */
  noteConfig(options: unknown): void {
    const config = configIn(options);
    if (config && JSON.stringify(config) !== JSON.stringify(this.#info.config)) this.describe({ config });
  }

  /** Removes every file of the session, and of those that it owns. */
  erase(): void {
    const { agentSessionId, owned = [] } = this.#info;
    this.#log.close();
    this.#log = transcriptLog(this.sessionId);
    deleteSessions(this.sessionId, agentSessionId, ...owned);
  }

  /** Goes on as an empty conversation in the same place, with the same choices. */
  startAfresh(): void {
    const { cwd, additionalDirectories, systemPrompt, config } = this.#info;
    this.#info = { agentSessionId: this.sessionId, cwd, additionalDirectories, systemPrompt, config };
    this.describe({});
  }

  close(): void {
    this.#log.close();
    this.#keeper.close();
  }

  #append(entries: Entry[]): void {
    if (this.#keeper.save(() => this.#log.appendAll(entries)) && !this.#infoIsSaved) this.describe({});
  }

  /** Only within a turn or a load, since editors drop what comes between them. */
  #tellOfSaving(): void {
    const news = this.#keeper.news();
    if (news) this.#tell(note(news));
  }
}

export function configIn(options: unknown): SessionInfo["config"] {
  const values = configOptions
    .safeParse(options)
    .data?.flatMap(({ id, currentValue }) => (typeof currentValue === "string" ? [[id, currentValue]] : []));
  return values && Object.fromEntries(values);
}
