/** What a prompt leaves going: research, and the turn that brings its result. A headless run stays for those. */
import { EventEmitter, once } from "node:events";
import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { TurnEnding } from "../terminal/agent-turns.ts";
import { cortexMeta } from "../terminal/meta.ts";

export class Background {
  readonly #changes = new EventEmitter();
  #research = 0;
  #isInTurn = false;
  #ending: TurnEnding | undefined;

  see(update: SessionUpdate): void {
    this.#research = cortexMeta(update).research?.running ?? this.#research;
    this.#changes.emit("change");
  }

  agentTurn(ending?: TurnEnding): void {
    this.#isInTurn = !ending;
    this.#ending = ending;
    this.#changes.emit("change");
  }

  /** Resolves once nothing is left, with the end of the agent's last turn if it had one. */
  async finished(): Promise<TurnEnding | undefined> {
    const isResultDue = this.#research > 0;
    while (this.#research > 0 || this.#isInTurn) await once(this.#changes, "change");
    return this.#ending ?? (isResultDue ? { error: "The research stopped before it had a result." } : undefined);
  }
}
