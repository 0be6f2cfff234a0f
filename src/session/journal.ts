import { randomUUID } from "node:crypto";
import { openHistory } from "../store/history.ts";
import { type Intent, openIntents, type Sighting } from "../store/intents.ts";
import { type Message, type ToolResult, textBlock, toolUses } from "../store/messages.ts";
import { paired } from "./pairing.ts";

export function newMessageId(): string {
  return `msg_${randomUUID()}`;
}

/**
 * All that a session knows, kept in step with its two logs. Each change is written first, so a new incarnation
 * that replays the logs knows what the last one did.
 */
export class Journal {
  readonly messages: Message[];
  readonly sightings = new Map<string, Sighting>();
  readonly choices = new Map<string, boolean>();
  /** Tools that searches have loaded, the latest last. */
  readonly found = new Set<string>();
  /** Tools whose definitions the provider has refused. The next incarnation tries them again. */
  readonly setAside = new Set<string>();
  /** Grows with each change to either. */
  toolChanges = 0;
  /** Calls that were begun, and results that are not in the history yet, by call id. */
  readonly begun = new Set<string>();
  readonly outcomes = new Map<string, ToolResult>();
  /** Of every message and tool call. */
  readonly #ids = new Set<string | undefined>();
  /** An answer that was shown in part and is not in the history. */
  #partial: { messageId: string; text: string } | undefined;
  readonly #history: ReturnType<typeof openHistory>["log"];
  readonly #intents: ReturnType<typeof openIntents>["log"];

  constructor(sessionId: string) {
    const [history, intents] = [openHistory(sessionId), openIntents(sessionId)];
    this.#history = history.log;
    this.#intents = intents.log;
    this.messages = paired(history.messages);
    for (const intent of intents.records) this.#apply(intent);
    for (const message of history.messages) this.#index(message);
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  /** The provider that the conversation has been going to. */
  get provider(): string | undefined {
    return this.messages.findLast((message) => message.provider)?.provider;
  }

  add(message: Message): void {
    const now = new Date();
    const times =
      message.role === "user" ? { user_sent_time: now } : { assistant_sent_time: now, created_on: now.getTime() };
    const stored = { ...message, id: message.id ?? newMessageId() };
    this.#history.append({ ...stored, ...times });
    this.messages.push(stored);
    this.#index(stored);
  }

  note(intent: Intent): void {
    this.#intents.append(intent);
    this.#apply(intent);
  }

  /** Moves an answer that broke off into the history, so that the model knows what the user has seen. */
  keepPartialAnswer(): void {
    if (!this.#partial) return;
    this.add({ role: "assistant", id: this.#partial.messageId, content: [textBlock(this.#partial.text)], stop: "cut" });
  }

  sync(): Promise<unknown> {
    return Promise.all([this.#history.sync(), this.#intents.sync()]);
  }

  syncSoon(): void {
    this.#history.syncSoon();
    this.#intents.syncSoon();
  }

  async close(): Promise<void> {
    await this.sync();
    this.#history.close();
    this.#intents.close();
  }

  #apply(intent: Intent): void {
    switch (intent.type) {
      case "text": {
        const before = this.#partial?.messageId === intent.messageId ? this.#partial.text : "";
        this.#partial = { messageId: intent.messageId, text: before + intent.text };
        break;
      }
      case "acting":
        this.begun.add(intent.callId);
        break;
      case "outcome":
        this.outcomes.set(intent.result.tool_result.tool_use_id, intent.result);
        break;
      case "saw":
        this.sightings.set(intent.path, intent.sighting);
        break;
      case "found":
        for (const name of intent.names.toReversed()) this.found.delete(name);
        for (const name of intent.names.toReversed()) this.found.add(name);
        this.toolChanges++;
        break;
      case "choice":
        this.choices.set(intent.key, intent.allowed);
        break;
    }
  }

  /** What has reached the history is no longer pending. */
  #index(message: Message): void {
    this.#ids.add(message.id);
    if (this.#partial?.messageId === message.id) this.#partial = undefined;
    for (const call of toolUses(message)) this.#ids.add(call.tool_use_id);
    for (const block of message.content) {
      if (block.type !== "tool_result") continue;
      this.begun.delete(block.tool_result.tool_use_id);
      this.outcomes.delete(block.tool_result.tool_use_id);
    }
  }
}
