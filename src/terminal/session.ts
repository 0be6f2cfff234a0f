import { existsSync } from "node:fs";
import type { AvailableCommand, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { isSessionId, pathOf } from "../store/files.ts";
import { cortexMeta } from "./meta.ts";
import { Options } from "./options.ts";
import { Transcript } from "./transcript.ts";

/** What the client knows of one session, all of it from the agent's updates. */
export class Session {
  readonly transcript = new Transcript();
  readonly options = new Options();
  readonly cwd: string;
  /** Undefined until the agent has opened it. */
  id: string | undefined;
  /** False for a new session to which nothing has been said, which is not worth keeping. */
  isUsed = false;
  title: string | undefined;
  commands: AvailableCommand[] = [];
  /** `model` is the one that gave the latest answer. */
  usage: { used: number; size: number; model?: string } | undefined;
  runningResearch = 0;
  isOnTangent = false;

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  /** False where no history is kept. */
  get isStored(): boolean {
    return this.id !== undefined && isSessionId(this.id) && existsSync(pathOf(this.id, "info"));
  }

  apply(update: SessionUpdate): void {
    switch (update.sessionUpdate) {
      case "available_commands_update":
        this.commands = update.availableCommands;
        break;
      case "config_option_update":
        this.options.take(update);
        break;
      case "current_mode_update":
        this.options.chosen("mode", update.currentModeId);
        break;
      case "usage_update":
        this.usage = { ...update, model: cortexMeta(update).model ?? this.usage?.model };
        break;
      case "session_info_update":
        this.runningResearch = cortexMeta(update).research?.running ?? this.runningResearch;
        // As after a wipe.
        if (update.title === null) this.usage = undefined;
        if (update.title !== undefined) this.title = update.title ?? undefined;
        break;
      default: {
        const { tangent } = Object(update._meta?.symmacp);
        if (tangent) this.isOnTangent = tangent === "start";
        this.transcript.apply(update);
      }
    }
  }
}
