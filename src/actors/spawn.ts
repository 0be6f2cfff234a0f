/** Starts a program in a process group of its own, held back until the watchdog knows that group. */
import { delimiter, dirname } from "node:path";
import type { Readable, Writable } from "node:stream";
import { Failure } from "./failure.ts";

export type Program = {
  file: string;
  args: string[];
  cwd: string;
  /** The whole environment; nothing is inherited. */
  env: Record<string, string>;
  /** Whether stderr is written into stdout, which keeps the two in order. */
  mergeOutput: boolean;
};

export type Ending = { code?: number; signal?: string };

export type Held = {
  group: number;
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  exited: Promise<Ending>;
  /** Lets it run. If its parent dies before this, it never does. */
  release: () => void;
};

/** An editor started from the desktop may pass no PATH at all. */
export function searchPath(): string {
  const usual = [dirname(process.execPath), "/usr/local/bin", "/opt/homebrew/bin", "/usr/bin", "/bin"];
  return process.env.PATH || usual.join(delimiter);
}

export async function spawnHeld({ file, args, cwd, env, mergeOutput }: Program, input: "none" | "pipe"): Promise<Held> {
  const { execa } = await import("execa");
  if ([file, cwd, ...args, ...Object.entries(env).flat()].some((word) => word.includes("\0"))) {
    throw new Failure("spawn_failed", "A command cannot contain a NUL character.");
  }
  // Some shells drop a variable whose name they could not use, such as `api-key`, so that one travels under another.
  const odd = Object.entries(env).filter(([name]) => !/^[A-Za-z_]\w*$/.test(name));
  const carriers = Object.fromEntries(odd.map((pair, index) => [`CORTEX_CARRIED_${index}`, pair.join("=")]));
  const names = Object.keys(carriers);
  const restore = odd.length > 0 ? `/usr/bin/env -u ${names.join(" -u ")} -- "$${names.join('" "$')}" ` : "";
  const gate = `read -r _ && exec ${restore}"$@"${input === "none" ? " </dev/null" : ""}${mergeOutput ? " 2>&1" : ""}`;
  const options = {
    cwd,
    env: { ...env, ...carriers },
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
  } as const;
  const subprocess = execa("/bin/sh", ["-c", gate, "sh", file, ...args], options);
  const { pid: group, stdin, stdout, stderr } = subprocess;
  if (group === undefined) {
    throw new Failure("spawn_failed", `Could not start ${file} in ${cwd}: ${(await subprocess).originalMessage}`);
  }
  const exited = new Promise<Ending>((resolve) => {
    subprocess.once("exit", (code, signal) => resolve({ code: code ?? undefined, signal: signal ?? undefined }));
  });
  return {
    group,
    stdin,
    stdout,
    stderr,
    exited,
    release: () => (input === "none" ? stdin.end("\n") : stdin.write("\n")),
  };
}
