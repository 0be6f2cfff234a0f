import { type ChildProcessByStdio, spawn } from "node:child_process";
import type { Socket } from "node:net";
import type { Writable } from "node:stream";

/** Between SIGTERM and SIGKILL. */
const GRACE_SECONDS = 0.5;

/**
 * Node waits for its threads as it exits, for ever if one is stuck in a system call. This comes on top of the
 * supervisor's own waits, and all together must stay under the three seconds that are promised.
 */
const EXIT_SECONDS = 0.5;

/**
 * Each line is the whole list of groups. Input ends when the supervisor does, whatever ended it.
 * One that says it is exiting is held to that.
 */
const SCRIPT = `
trap '' HUP INT TERM
while read -r line && [ "$line" != exiting ]; do groups=$line; done
if [ "$line" = exiting ]; then (sleep ${EXIT_SECONDS}; kill -s KILL $PPID) & fi
for group in $groups; do kill -s TERM -- "-$group"; done
[ -z "$groups" ] || sleep ${GRACE_SECONDS}
for group in $groups; do kill -s KILL -- "-$group"; done
read -r line
kill -s KILL 0
`;

/** Signals a process group. False when none of it is left. */
export function signalGroup(group: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

/** Owns the supervisor's process groups, through a small shell that ends them all if the supervisor dies. */
export class Watchdog {
  readonly #groups = new Set<number>();
  #shell: ChildProcessByStdio<Writable, null, null> | undefined;

  /** Resolves once the group cannot outlive the supervisor. */
  watch(group: number): Promise<void> {
    this.#groups.add(group);
    return this.#publish();
  }

  /** Asks a group to end, and makes it after a moment. True if any of it was still running. */
  end(group: number): boolean {
    const forget = (): void => {
      if (this.#groups.delete(group)) void this.#publish();
    };
    const running = this.#groups.has(group) && signalGroup(group, "SIGTERM");
    if (running) {
      // Unreferenced: if the supervisor exits first, the shell finishes the job.
      setTimeout(() => {
        if (this.#groups.has(group)) signalGroup(group, "SIGKILL");
        forget();
      }, GRACE_SECONDS * 1000).unref();
    } else forget();
    return running;
  }

  /** Hands whatever is left to the shell to end. */
  close(): void {
    process.off("exit", this.#onExit);
    this.#shell?.removeAllListeners("exit").stdin.end();
    this.#shell = undefined;
    this.#groups.clear();
  }

  readonly #onExit = (): void => void this.#shell?.stdin.write("exiting\n");

  #publish(): Promise<void> {
    this.#shell ??= this.#startShell();
    const { stdin } = this.#shell;
    return new Promise((resolve) => stdin.write(`${[...this.#groups].join(" ")}\n`, () => resolve()));
  }

  #startShell(): ChildProcessByStdio<Writable, null, null> {
    const shell = spawn("/bin/sh", ["-c", SCRIPT, "cortex-watchdog"], {
      cwd: "/",
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ""}` },
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
    });
    shell.on("error", () => {
      this.#shell = undefined;
    });
    shell.on("exit", () => {
      this.#shell = undefined;
      if (this.#groups.size > 0) void this.#publish();
    });
    // A failed write means that the shell has gone, and its successor gets the whole list.
    shell.stdin.on("error", () => {});
    process.off("exit", this.#onExit).on("exit", this.#onExit);
    shell.unref();
    (shell.stdin as Socket).unref();
    return shell;
  }
}
