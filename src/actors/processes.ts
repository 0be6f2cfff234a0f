/**
 * The actor that owns programs for the others. It lives in the supervisor, because an actor that is killed can
 * neither end nor reap its subprocesses. A program's life is one call, so it ends when its caller cancels or dies.
 */
import type { Readable } from "node:stream";
import { atMost, cancellation, onAbort, unlessCancelled } from "./cancellation.ts";
import { type ChildSpec, DEFAULT_POLICY } from "./child-spec.ts";
import type { Actor, Done, HandlerContext, Stream } from "./protocol.ts";
import { type Ending, type Program, spawnHeld } from "./spawn.ts";
import type { Watchdog } from "./watchdog.ts";

export const PROCESSES = "processes";

export type Output = { from: "stdout" | "stderr"; text: string };
/** `leftovers`: other processes of its group were still running when it exited, and were ended. */
export type Exit = Ending & { leftovers: boolean };

export type ProcessesProtocol = {
  run: Stream<Program, Output, Exit>;
  /** For a program whose pipes the caller holds itself. The one item says that it may be released. */
  own: Stream<{ group: number }, "watched", Done>;
};

/** How long a silent pipe is kept open after the exit, for a process that left the group but kept the pipe. */
const LINGER_MS = 200;

export function processesChild(watchdog: Watchdog): ChildSpec {
  const actor: Actor<undefined, ProcessesProtocol> = () => ({
    tasks: ["run", "own"],
    handlers: {
      run: (program, context) => run(program, context, watchdog),
      async own({ group }, { signal, emit }): Promise<void> {
        await watchdog.watch(group);
        await emit("watched");
        await new Promise<void>((resolve) => onAbort(signal, resolve));
        watchdog.end(group);
      },
    },
  });
  return { ...DEFAULT_POLICY, id: PROCESSES, placement: { in: "inline", actor } };
}

async function run(program: Program, { signal, emit }: HandlerContext<Output>, watchdog: Watchdog): Promise<Exit> {
  const { group, stdin, stdout, stderr, exited, release } = await spawnHeld(program, "none");
  let emitting = 0;
  const relay = async (from: Output["from"], stream: Readable): Promise<void> => {
    for await (const text of stream.setEncoding("utf8")) {
      emitting++;
      await emit({ from, text });
      emitting--;
    }
  };
  const drained = Promise.allSettled([relay("stdout", stdout), relay("stderr", stderr)]);
  try {
    await watchdog.watch(group);
    if (signal.aborted) throw cancellation(signal);
    release();
    const exit = await unlessCancelled(exited, signal);
    const leftovers = watchdog.end(group);
    // Output that only waits for a slow caller is never cut off.
    let finished: unknown;
    do finished = await atMost(LINGER_MS, drained);
    while (!finished && emitting > 0 && !signal.aborted);
    return { ...exit, leftovers };
  } finally {
    if (signal.aborted) watchdog.end(group);
    for (const stream of [stdin, stdout, stderr]) stream.destroy();
  }
}
