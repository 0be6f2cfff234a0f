/** The actor that owns an outside program. It is inline, since only the supervisor can reap a process. */
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { atMost, cancellation, unlessCancelled } from "../../actors/cancellation.ts";
import { type ChildSpec, DEFAULT_POLICY } from "../../actors/child-spec.ts";
import type { Actor, HandlerContext } from "../../actors/protocol.ts";
import type { Watchdog } from "../../actors/watchdog.ts";
import { headline } from "../../text/display.ts";
import { type Emission, ending, PEER_TASKS, type PeerProtocol } from "./protocol.ts";

/** Holds the program back until the watchdog knows its group. `read` takes one line, and leaves it the rest. */
const GATE = 'read -r _ && exec "$@"';
/** For the last words of a program that has exited, and for one that saves its work at the end of its input. */
const LINGER_MS = 200;
const FAREWELL_MS = 300;

export function programChild(id: string, argv: string[], watchdog: Watchdog, cwd?: string): ChildSpec {
  let current: ChildProcessWithoutNullStreams | undefined;

  async function run({ signal, emit }: HandlerContext<Emission>): Promise<void> {
    const child = spawn("/bin/sh", ["-c", GATE, "sh", ...argv], { cwd, detached: true });
    const exited = new Promise<string>((resolve) => {
      child.on("error", (error) => resolve(`it could not be started: ${error.message}`));
      child.on("exit", (code, signal) => resolve(`it ended with ${signal ?? `code ${code}`}`));
    });
    if (child.pid === undefined) throw ending(await exited);
    current = child;
    let complaint = "";
    child.stdin.on("error", () => {});
    child.stderr.setEncoding("utf8").on("data", (log: string) => {
      complaint = (complaint + log).slice(-2_000);
      void emit({ log });
    });
    const relay = async (): Promise<void> => {
      for await (const text of child.stdout.setEncoding("utf8")) await emit({ text });
    };
    const drained = relay().catch(() => {});
    try {
      await watchdog.watch(child.pid);
      if (signal.aborted) throw cancellation(signal);
      child.stdin.write("\n");
      await emit({ run: String(child.pid) });
      const mute = drained.then(async () => (await atMost(LINGER_MS, exited)) ?? "it closed its output");
      const cause = await unlessCancelled(Promise.race([exited, mute]), signal);
      await atMost(
        LINGER_MS,
        Promise.all([drained, child.stderr.closed || new Promise((done) => child.stderr.on("close", done))]),
      );
      throw ending(complaint.trim() ? `${cause}, and last said: ${lastWords(complaint)}` : cause);
    } finally {
      if (current === child) current = undefined;
      child.stdin.end();
      if (signal.aborted) await atMost(FAREWELL_MS, exited);
      watchdog.end(child.pid);
      for (const stream of child.stdio) stream?.destroy();
    }
  }

  const actor: Actor<undefined, PeerProtocol> = () => ({
    tasks: PEER_TASKS,
    handlers: {
      run: (_, context) => run(context),
      write: ({ run, text }) =>
        new Promise((resolve) =>
          run === String(current?.pid) ? current?.stdin.write(text, () => resolve()) : resolve(),
        ),
      progressed(): void {},
    },
  });
  return { ...DEFAULT_POLICY, id, placement: { in: "inline", actor }, program: () => current?.pid };
}

/** A stack trace ends with the least telling of its lines. */
function lastWords(output: string): string {
  const lines = output.trim().split("\n");
  return headline(lines.findLast((line) => /^\w*error\b/i.test(line)) ?? lines.at(-1) ?? "", 300);
}
