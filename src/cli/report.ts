/** How a run without a terminal tells what happens. */
import type { ClientContext, SessionUpdate, StopReason, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { printable } from "../text/display.ts";
import { aside } from "./say.ts";

export type Beginning = { agent: ClientContext; sessionId: string; model?: string; cwd: string };
export type Ending = { stopReason?: StopReason; problem?: string };

export type Report = {
  begin: (beginning: Beginning) => void;
  show: (update: SessionUpdate) => void;
  denied: (call: ToolCallUpdate) => void;
  /** Resolves when the agent is no longer needed. */
  settled: () => Promise<void>;
  end: (ending: Ending) => Promise<void>;
};

/** The answer goes to stdout, and all else to stderr. */
export class TextReport implements Report {
  #midLine = false;

  begin(): void {}

  show(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const { text } = update.content;
      // In a pipe too, since the other end of that is so often a terminal.
      process.stdout.write(printable(text));
      this.#midLine = !text.endsWith("\n");
    }
    if (update.sessionUpdate === "tool_call") this.#aside(`• ${update.title}`);
    if (update.sessionUpdate === "notice") this.#aside(update.title);
  }

  denied(): void {
    this.#aside(
      "  not approved: nobody can be asked here. Pass --allowed-tools or --bypass, or allow it in permissions.json.",
    );
  }

  async settled(): Promise<void> {}

  async end(): Promise<void> {
    this.#endLine();
  }

  #aside(line: string): void {
    this.#endLine();
    aside(line);
  }

  #endLine(): void {
    if (this.#midLine) process.stdout.write("\n");
    this.#midLine = false;
  }
}
