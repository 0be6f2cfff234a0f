/**
 * The actor that runs programs for the others. It lives in the supervisor, because a thread that is killed can
 * neither end nor reap its subprocesses. A program's life is one call, so it ends when its caller cancels or dies.
 */
import type { Readable } from "node:stream";
import { atMost, cancellation, unlessCancelled } from "./cancellation.ts";
import { type ChildSpec, DEFAULT_POLICY } from "./child-spec.ts";
import { Failure } from "./failure.ts";
import type { Actor, HandlerContext, Stream } from "./protocol.ts";
import type { Watchdog } from "./watchdog.ts";

export const PROCESSES = "processes";

export type Program = {
  file: string;
  args: string[];
  cwd: string;
  /** The whole environment; nothing is inherited. */
  env: Record<string, string>;
  /** Whether stderr is written into stdout, which keeps the two in order. */
  mergeOutput: boolean;
};

export type Output = { from: "stdout" | "stderr"; text: string };
/** `leftovers`: other processes of its group were still running when it exited, and were ended. */
export type Exit = { code?: number; signal?: string; leftovers: boolean };

export type ProcessesProtocol = { run: Stream<Program, Output, Exit> };

/** Holds the program back until the watchdog knows its group. If the supervisor dies first, it never runs. */
const GATE = 'read -r _ && exec "$@" </dev/null';

/** How long a silent pipe is kept open after the exit, for a process that left the group but kept the pipe. */
const LINGER_MS = 200;

export function processesChild(watchdog: Watchdog): ChildSpec {
  const actor: Actor<undefined, ProcessesProtocol> = () => ({
    handlers: { run: (program, context) => run(program, context, watchdog) },
    tasks: ["run"],
  });
  return { ...DEFAULT_POLICY, id: PROCESSES, placement: { in: "inline", actor } };
}

async function run(program: Program, { signal, emit }: HandlerContext<Output>, watchdog: Watchdog): Promise<Exit> {
  const { execa } = await import("execa");
  const { file, args, cwd, env, mergeOutput } = program;
  if ([file, ...args].some((word) => word.includes("\0"))) {
    throw new Failure("spawn_failed", "A command cannot contain a NUL character.");
  }
  const gate = mergeOutput ? `${GATE} 2>&1` : GATE;
  const options = { cwd, env, extendEnv: false, detached: true, buffer: false, reject: false } as const;
  const subprocess = execa("/bin/sh", ["-c", gate, "sh", file, ...args], options);
  const group = subprocess.pid;
  if (group === undefined) {
    throw new Failure("spawn_failed", `Could not start ${file} in ${cwd}: ${(await subprocess).originalMessage}`);
  }

  const exited = new Promise<Omit<Exit, "leftovers">>((resolve) => {
    subprocess.once("exit", (code, signal) => resolve({ code: code ?? undefined, signal: signal ?? undefined }));
  });
  let emitting = 0;
  const relay = async (from: Output["from"], stream: Readable): Promise<void> => {
    for await (const text of stream.setEncoding("utf8")) {
      emitting++;
      await emit({ from, text });
      emitting--;
    }
  };
  const drained = Promise.allSettled([relay("stdout", subprocess.stdout), relay("stderr", subprocess.stderr)]);
  try {
    await watchdog.watch(group);
    if (signal.aborted) throw cancellation(signal);
    subprocess.stdin.end("\n");
    const exit = await unlessCancelled(exited, signal);
    const leftovers = watchdog.end(group);
    // Output that only waits for a slow caller is never cut off.
    let finished: unknown;
    do finished = await atMost(LINGER_MS, drained);
    while (!finished && emitting > 0 && !signal.aborted);
    return { ...exit, leftovers };
  } finally {
    if (signal.aborted) watchdog.end(group);
    for (const stream of subprocess.stdio) stream?.destroy();
  }
}
