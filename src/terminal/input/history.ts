import { isFailure } from "../../actors/failure.ts";
import { listSessions } from "../../store/catalogue.ts";
import { readTranscript } from "../../store/transcript.ts";

const SESSIONS_RECALLED = 10;

/** They come from the sessions themselves and not from a file of their own, so a deleted session leaves none behind. */
function earlierPrompts(cwd: string): string[] {
  try {
    const sessions = listSessions({ cwd }).sessions.slice(0, SESSIONS_RECALLED).reverse();
    return sessions
      .flatMap(({ sessionId }) => readTranscript(sessionId)?.records ?? [])
      .flatMap((entry) => (entry.type === "prompt" && entry.origin === "user" ? entry.prompt.slice(0, 1) : []))
      .flatMap((block) => (block.type === "text" ? block.text : []));
  } catch (error) {
    if (isFailure(error, "storage")) return [];
    throw error;
  }
}

/** The prompts that Up recalls: this run's, and before them those of the folder's latest sessions. */
export class History {
  readonly #cwd: () => string;
  /** Each once, the latest last. */
  #prompts: string[] = [];
  #hasEarlier = false;
  /** How far back the draft is from, and what was being typed before that. */
  #depth = 0;
  #typed = "";

  constructor(cwd: () => string) {
    this.#cwd = cwd;
  }

  add(prompt: string): void {
    this.#prompts = [...this.#prompts.filter((other) => other !== prompt), prompt];
    this.#depth = 0;
  }

  /** The latest first. */
  all(): string[] {
    this.#readEarlier();
    return this.#prompts.toReversed();
  }

  /** The prompt `steps` further back than `current`, if there is one. */
  recall(steps: 1 | -1, current: string): string | undefined {
    const depth = this.#depth + steps;
    if (depth > this.#prompts.length) this.#readEarlier();
    if (depth < 0 || depth > this.#prompts.length) return undefined;
    if (this.#depth === 0) this.#typed = current;
    this.#depth = depth;
    return depth === 0 ? this.#typed : this.#prompts.at(-depth);
  }

  #readEarlier(): void {
    if (this.#hasEarlier) return;
    this.#hasEarlier = true;
    this.#prompts = [...new Set(earlierPrompts(this.#cwd()).concat(this.#prompts).reverse())].reverse();
  }
}
