import { existsSync } from "node:fs";
import type {
  AvailableCommand,
  SessionConfigOption,
  SessionConfigSelect,
  SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import { isSessionId, pathOf } from "../store/files.ts";
import { Transcript } from "./transcript.ts";

export type Category = "mode" | "model";
export type Setting = SessionConfigOption & SessionConfigSelect;

/** What the client knows of one session, all of it from the agent's updates. */
export class Session {
  readonly transcript = new Transcript();
  readonly cwd: string;
  /** Undefined until the agent has opened it. */
  id: string | undefined;
  /** False for a new session to which nothing has been said, which is not worth keeping. */
  isUsed = false;
  title: string | undefined;
  config: SessionConfigOption[] = [];
  commands: AvailableCommand[] = [];
  usage: { used: number; size: number } | undefined;
  runningResearch = 0;

  constructor(cwd: string) {
    this.cwd = cwd;
  }

  /** False where no history is kept. */
  get isStored(): boolean {
    return this.id !== undefined && isSessionId(this.id) && existsSync(pathOf(this.id, "info"));
  }

  setting(category: Category): Setting | undefined {
    const option = this.config.find((option) => (option.category ?? option.id) === category);
    return option?.type === "select" ? option : undefined;
  }

  apply(update: SessionUpdate): void {
    if (update.sessionUpdate === "available_commands_update") this.commands = update.availableCommands;
    else if (update.sessionUpdate === "config_option_update") this.config = update.configOptions;
    else if (update.sessionUpdate === "usage_update") this.usage = update;
    else if (update.sessionUpdate === "session_info_update") {
      const running = (update._meta?.cortex as { research?: { running?: unknown } } | undefined)?.research?.running;
      if (typeof running === "number") this.runningResearch = running;
      if (update.title !== undefined) this.title = update.title ?? undefined;
    } else this.transcript.apply(update);
  }
}
