/** The cancellation tree: every piece of work holds a signal that aborts when its parent's does. */
import { setMaxListeners } from "node:events";
import { Failure } from "./failure.ts";

/** Why a signal aborted, as a failure. */
export function cancellation(signal?: AbortSignal): Failure {
  return signal?.reason instanceof Failure ? signal.reason : new Failure("cancelled", "The work was cancelled.");
}

const nothing = (): void => {};

/** Calls `listener` when `signal` aborts, or at once if it has. Returns a function that stops listening. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return nothing;
  if (signal.aborted) {
    listener();
    return nothing;
  }
  signal.addEventListener("abort", listener, { once: true });
  return () => signal.removeEventListener("abort", listener);
}

/** A node of the tree. It can be cancelled alone, and is cancelled with its parent until it is released. */
export class Scope {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #unlink: () => void = nothing;
  #deadline: NodeJS.Timeout | undefined;

  constructor(parent?: AbortSignal) {
    // Parallel work hangs many children on one signal, which Node would report as a leak.
    setMaxListeners(0, this.signal);
    this.#unlink = onAbort(parent, () => this.cancel(cancellation(parent)));
  }

  cancel(reason: Failure = cancellation()): void {
    this.release();
    this.#controller.abort(reason);
  }

  /** Cancels the work after `ms`, in place of any earlier deadline. */
  expireIn(ms: number, reason: () => Failure): this {
    this.liftDeadline();
    this.#deadline = setTimeout(() => this.cancel(reason()), ms);
    return this;
  }

  liftDeadline(): void {
    clearTimeout(this.#deadline);
  }

  /** Lets go of the parent and the deadline once the work has ended. */
  release(): void {
    this.liftDeadline();
    this.#unlink();
  }
}

/** Stops waiting for `promise` when `signal` aborts. The work itself is the caller's to stop. */
export function unlessCancelled<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const unlisten = onAbort(signal, () => reject(cancellation(signal)));
    promise.then(resolve, reject).finally(unlisten);
  });
}

/** Waits for `promise`, but no longer than `ms`. */
export async function atMost<T>(ms: number, promise: Promise<T>): Promise<T | undefined> {
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ms);
  });
  try {
    return await Promise.race([promise, expired]);
  } finally {
    clearTimeout(timer);
  }
}
