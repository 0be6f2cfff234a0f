import type { ClientCapabilities } from "@agentclientprotocol/sdk/unstable";
import { Scope } from "../../actors/cancellation.ts";
import { messageOf } from "../../actors/failure.ts";
import type { Id } from "../json-rpc.ts";
import type { Port } from "../port.ts";
import { agentSays, injected } from "../prompts.ts";
import { fieldsOf, listOf, SYMMACP, symmacpOf } from "../symmacp.ts";
import type {
  AgentTurn,
  ContentBlock,
  Conversation,
  ConversationEvent,
  Session,
  SessionParams,
  SessionUpdate,
} from "./proxy.ts";
import { TurnQueue } from "./turn-queue.ts";

const REMEMBERED_KEYS = 1_000;

/** What the sessions of one proxy share. */
export type Surroundings = {
  name: string;
  editor: Port;
  agent: Port;
  client: ClientCapabilities;
  /** Who gets the conversation of a session in place of the editor, for now. */
  listeners: Map<string, (update: SessionUpdate) => void>;
  /** The parent of each sub-session. */
  parents: Map<string, string>;
};

/** What persists: the proxy's own state, the prompts that have yet to reach the agent, and their keys. */
type Kept = { state?: unknown; inbox: AgentTurn[]; keys: string[] };

/** One open session of one proxy. */
export class ProxySession implements Session {
  readonly id: string;
  params: SessionParams;
  options: Record<string, string> = {};
  readonly queue = new TurnQueue();
  /** The prompts and tool calls that the proxy is working on. */
  readonly working = new Map<Id, Scope>();
  /** The commands of the rest of the chain. */
  successorCommands: unknown[] = [];
  readonly #around: Surroundings;
  #kept: Kept;
  #closed = false;

  constructor(id: string, params: SessionParams, kept: unknown, around: Surroundings) {
    const { state, inbox, keys } = fieldsOf(kept);
    this.id = id;
    this.params = params;
    this.#around = around;
    this.#kept = { state, inbox: listOf(inbox) as AgentTurn[], keys: listOf(keys).map(String) };
  }

  get client(): ClientCapabilities {
    return this.#around.client;
  }

  get state(): unknown {
    return this.#kept.state;
  }

  save(state: unknown): void {
    this.#keep({ state });
  }

  show(update: SessionUpdate): void {
    this.#tell("session/update", { update });
  }

  say(markdown: string): void {
    this.show(agentSays(markdown));
  }

  notify(title: string): void {
    if (this.client.session?.notices) this.show({ sessionUpdate: "notice", severity: "info", title });
  }

  record(event: ConversationEvent): void {
    this.#tell(SYMMACP.annotate, { on: "turn", event });
  }

  annotate(on: string, metadata: Record<string, unknown>): void {
    this.#tell(SYMMACP.annotate, { on, metadata });
  }

  conversation(): Promise<Conversation> {
    return this.request("agent", SYMMACP.state) as Promise<Conversation>;
  }

  request(to: "editor" | "agent", method: string, params?: object): Promise<unknown> {
    return this.#around[to].request(method, { sessionId: this.id, ...params });
  }

  async startTurn({ key, prompt, notice }: AgentTurn): Promise<void> {
    const { inbox, keys } = this.#kept;
    if (key !== undefined && keys.includes(key)) return;
    this.#keep({ inbox: [...inbox, { prompt, notice }], keys: keys.concat(key ?? []).slice(-REMEMBERED_KEYS) });
    if (symmacpOf(this.client).agentTurns) await this.deliverInbox();
    else this.notify(notice ?? `${this.#around.name} has something to add to your next prompt.`);
  }

  /** Runs a turn for what is waiting, if the editor allows that. */
  async deliverInbox(): Promise<void> {
    if (!symmacpOf(this.client).agentTurns || this.#kept.inbox.length === 0) return;
    await new Promise<void>((done) => this.queue.add({ alone: true, run: () => this.#runTurn().finally(done) }));
  }

  /** What is waiting, for a prompt that is about to leave. `putBack` is for one that the agent refuses. */
  takeInbox(): { blocks: ContentBlock[]; putBack: () => void } {
    const { inbox } = this.#kept;
    const putBack = (): void => void (inbox.length > 0 && this.#keep({ inbox: [...inbox, ...this.#kept.inbox] }));
    if (inbox.length > 0) this.#keep({ inbox: [] });
    for (const { notice } of inbox) if (notice) this.say(`${notice}\n\n`);
    return { blocks: inbox.map(({ prompt }) => injected(prompt)), putBack };
  }

  /** From a result or an update, if it has `configOptions`. */
  noteOptions(value: unknown): void {
    for (const { id, currentValue } of listOf(fieldsOf(value).configOptions).map(fieldsOf))
      if (typeof currentValue === "string") this.options = { ...this.options, [String(id)]: currentValue };
  }

  /** A scope for the work on a request, until `working` forgets it. */
  begin(requestId: Id): Scope {
    const scope = new Scope();
    this.working.set(requestId, scope);
    return scope;
  }

  cancel(): void {
    for (const scope of this.working.values()) scope.cancel();
  }

  close(): void {
    this.#closed = true;
  }

  async #runTurn(): Promise<void> {
    if (this.#kept.inbox.length === 0 || this.#closed) return;
    const turnId = `${this.#around.name}-${Math.random().toString(36).slice(2)}`;
    this.#tell(SYMMACP.turnStarted, { turnId });
    const ending = await this.request("agent", "session/prompt", { prompt: this.takeInbox().blocks }).then(
      (result) => ({ stopReason: fieldsOf(result).stopReason }),
      (error) => ({ error: messageOf(error) }),
    );
    this.#tell(SYMMACP.turnEnded, { turnId, ...ending });
  }

  #keep(changes: Partial<Kept>): void {
    this.#kept = { ...this.#kept, ...changes };
    this.#tell(SYMMACP.store, { value: this.#kept });
  }

  /** Late work must not write into a session that has been closed, or wiped and opened again. */
  #tell(method: string, params: object): void {
    if (!this.#closed) this.#around.editor.notify(method, { sessionId: this.id, ...params });
  }
}
