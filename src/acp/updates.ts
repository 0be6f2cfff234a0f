/** Session events as ACP updates. */
import type { ClientCapabilities, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { SessionEvent } from "../session/protocol.ts";

/** Translates the events of one turn. */
export class TurnUpdates {
  readonly #capabilities: ClientCapabilities;
  /** The tool calls that the editor knows of, and whether each has finished. */
  readonly #calls = new Map<string, boolean>();

  constructor(capabilities: ClientCapabilities) {
    this.#capabilities = capabilities;
  }

  of(event: SessionEvent): SessionUpdate {
    switch (event.type) {
      case "text":
      case "thought": {
        const sessionUpdate = event.type === "text" ? "agent_message_chunk" : "agent_thought_chunk";
        return { sessionUpdate, messageId: event.messageId, content: { type: "text", text: event.text } };
      }
      case "notice":
        return notice(event.text, this.#capabilities);
      case "tool_call": {
        // A session that has restarted announces its open calls again.
        const isKnown = this.#calls.has(event.call.toolCallId);
        this.#calls.set(event.call.toolCallId, false);
        if (!isKnown) return { sessionUpdate: "tool_call", ...event.call };
        return { sessionUpdate: "tool_call_update", toolCallId: event.call.toolCallId, status: event.call.status };
      }
      case "tool_update": {
        const { toolCallId, status } = event.update;
        if (status === "completed" || status === "failed") this.#calls.set(toolCallId, true);
        return { sessionUpdate: "tool_call_update", ...event.update };
      }
      case "plan":
        return { sessionUpdate: "plan", entries: event.entries };
      case "usage":
        return { sessionUpdate: "usage_update", used: Math.round(event.used), size: event.window };
    }
  }

  /** Ends the calls that would otherwise seem to run for ever, when a turn ends without them. */
  closing(): SessionUpdate[] {
    const open = [...this.#calls].filter(([, finished]) => !finished);
    return open.map(([toolCallId]) => ({ sessionUpdate: "tool_call_update", toolCallId, status: "failed" }));
  }
}

export function notice(text: string, { session }: ClientCapabilities): SessionUpdate {
  if (session?.notices) return { sessionUpdate: "notice", severity: "warning", title: text };
  // As a thought it is seen at once, and does not become part of the answer.
  return { sessionUpdate: "agent_thought_chunk", content: { type: "text", text: `${text}\n\n` } };
}

export function agentSays(text: string): SessionUpdate {
  return { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
}
