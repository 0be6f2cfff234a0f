import type { Scope } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { MAX_TIMER_MS, wholeNumber } from "../settings/settings.ts";

const DEFAULT_TIMEOUT_MS = 60_000;

export function toolTimeoutMs(ofServer: number | undefined): number {
  const written = process.env.COCO_MCP_TOOL_TIMEOUT_MS?.trim();
  if (!written) return ofServer ?? DEFAULT_TIMEOUT_MS;
  const { data } = wholeNumber.safeParse(written);
  if (data) return Math.min(data, MAX_TIMER_MS);
  throw new Failure("invalid", "COCO_MCP_TOOL_TIMEOUT_MS must be a whole number of milliseconds. Correct or unset it.");
}

/** The deadline of one call. It stands still while the user is being waited for. */
export class ToolClock {
  readonly #scope: Scope;
  readonly #expired: () => Failure;
  readonly #waits = new Set<unknown>();
  #leftMs: number;
  #sinceMs = 0;

  constructor(scope: Scope, timeoutMs: number, server: string) {
    this.#scope = scope;
    this.#leftMs = timeoutMs;
    this.#expired = () =>
      new Failure(
        "timeout",
        `The call to the MCP server ${server} timed out after ${timeoutMs} ms and was cancelled, so its outcome is unknown. ` +
          'If it needs longer, raise the server\'s "timeout".',
      );
    this.#run();
  }

  pause(reason: unknown): void {
    if (this.#waits.size === 0) this.#leftMs -= performance.now() - this.#sinceMs;
    this.#waits.add(reason);
    this.#scope.liftDeadline();
  }

  resume(reason: unknown): void {
    if (this.#waits.delete(reason) && this.#waits.size === 0) this.#run();
  }

  #run(): void {
    this.#sinceMs = performance.now();
    this.#scope.expireIn(Math.max(this.#leftMs, 0), this.#expired);
  }
}
