import { setImmediate } from "node:timers/promises";
import type { Child } from "../../actors/child.ts";
import type { ChildSpec } from "../../actors/child-spec.ts";
import { isFailure, messageOf } from "../../actors/failure.ts";
import type { ActorRef } from "../../actors/protocol.ts";
import type { Supervisor } from "../../actors/supervisor.ts";
import { withoutBom } from "../../text/encoding.ts";
import { isTooDeep, parseJson } from "../../text/json.ts";
import { LineSplitter } from "../../text/lines.ts";
import { MAX_MESSAGE_LENGTH } from "../editor-pipe.ts";
import type { Message } from "../json-rpc.ts";
import { fieldsOf } from "../symmacp.ts";
import type { PeerProtocol } from "./protocol.ts";

/** Unread text past which those who write to the peer are slowed. */
const HIGH_WATER = 256 * 1024;

export type PeerSurroundings = {
  supervisor: Supervisor;
  log: (line: string) => void;
  /** Something to wait for before more is read from the peer. */
  backPressure: () => Promise<void> | undefined;
};

export type PeerEvents = {
  onStart: () => void;
  onMessage: (message: Message) => void;
  onGarbage: (line: string) => void;
  onDeath: (cause: string) => void;
};

function isMessage(value: unknown): value is Message {
  const { jsonrpc, method, id, result, error } = fieldsOf(value);
  const hasId = typeof id === "string" || typeof id === "number" || id === null;
  const isResponse =
    hasId && method === undefined && (error ? typeof fieldsOf(error).message === "string" : result !== undefined);
  return (
    jsonrpc === "2.0" &&
    (isResponse || (typeof method === "string" && (hasId || id === undefined))) &&
    !isTooDeep(value)
  );
}

/** A supervised program or module, as messages in and out, across all its lives. */
export class Peer {
  readonly #child: Child;
  readonly #actor: ActorRef<PeerProtocol>;
  readonly #around: PeerSurroundings;
  readonly #events: PeerEvents;
  #isWatched = false;
  #run: string | undefined;
  #unsent = "";
  #unread: string[] = [];
  #pause: Promise<void> | undefined;
  #writing: Promise<void> | undefined;

  constructor(spec: ChildSpec, around: PeerSurroundings, events: PeerEvents) {
    this.#child = around.supervisor.add(spec);
    this.#actor = around.supervisor.ref(spec.id);
    this.#around = around;
    this.#events = events;
    this.wake();
  }

  /** Gives a peer that has spent its restart budget another try. */
  wake(): void {
    this.#child.revive();
    if (!this.#isWatched) void this.#watch();
  }

  /** Messages that are ready together leave together. */
  send(message: Message): void {
    this.#unsent += `${JSON.stringify(message)}\n`;
    this.#writing ??= this.#write();
  }

  backPressure(): Promise<void> | undefined {
    return this.#unsent.length > HIGH_WATER ? this.#writing : undefined;
  }

  progressed(): void {
    if (this.#child.status.restarts > 0) this.#actor.call("progressed", undefined).catch(() => {});
  }

  kill(cause: string): void {
    if (this.#run === undefined) return;
    this.#run = undefined;
    void this.#child.crash(cause);
  }

  async #write(): Promise<void> {
    await undefined;
    while (this.#unsent) {
      const [run = "", text] = [this.#run, this.#unsent];
      this.#unsent = "";
      // It fails when the peer dies, which `#watch` reports.
      await this.#actor.call("write", { run, text }).catch(() => {});
    }
    this.#writing = undefined;
  }

  async #watch(): Promise<void> {
    this.#isWatched = true;
    while (this.#isWatched) {
      const error = await this.#live().catch((error) => error);
      while (this.#pause) await this.#pause;
      this.#run = undefined;
      this.#unsent = "";
      this.#isWatched = isFailure(error, "actor_died");
      this.#events.onDeath(this.#child.status.lastError ?? messageOf(error));
    }
  }

  /** Links pass a response on after a promise or two, so what follows one waits, and the order holds. */
  #read(): void {
    const lines = this.#unread;
    [this.#unread, this.#pause] = [[], undefined];
    for (const [index, line] of lines.entries()) {
      if (this.#run === undefined) return;
      const value = parseJson(withoutBom(line));
      if (!isMessage(value)) {
        if (line.trim()) this.#events.onGarbage(line);
        continue;
      }
      this.#events.onMessage(value);
      if (value.method !== undefined) continue;
      this.#unread = lines.slice(index + 1);
      this.#pause = setImmediate().then(() => this.#read());
      return;
    }
  }

  #live(): Promise<void> {
    const { log, backPressure } = this.#around;
    const lines = new LineSplitter(MAX_MESSAGE_LENGTH, (line, cut) =>
      this.#unread.push(cut ? line.slice(0, 200) : line),
    );
    return this.#actor.call("run", undefined, {
      onItem: (item) => {
        if ("text" in item) {
          lines.push(item.text);
          if (!this.#pause) this.#read();
        } else if ("log" in item) log(`${this.#child.spec.id}: ${item.log.trimEnd()}`);
        else {
          this.#run = item.run;
          this.#events.onStart();
        }
        return backPressure();
      },
    });
  }
}
