/** The programs that one session runs, in the foreground and as background jobs. */
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Scope, type Signal } from "../actors/cancellation.ts";
import { Failure, isFailure, messageOf } from "../actors/failure.ts";
import type { Exit, Output, ProcessesProtocol } from "../actors/processes.ts";
import type { ActorRef } from "../actors/protocol.ts";
import { type Program, searchPath } from "../actors/spawn.ts";
import { CREDENTIAL_VARIABLES } from "../gateway/sources.ts";
import { CapturedOutput } from "./captured-output.ts";

const MAX_JOBS = 32;
const RUNS_REMEMBERED = 200;
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10;

/** Nobody is there to answer a prompt or leave a pager. */
const UNATTENDED = {
  PAGER: "cat",
  GIT_PAGER: "cat",
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  TERM: "dumb",
  NO_COLOR: "1",
  // It would send `cd` to folders that the permission check never saw.
  CDPATH: "",
};

function environment(): Record<string, string> {
  const inherited = Object.entries(process.env).filter(([name]) => !CREDENTIAL_VARIABLES.test(name));
  return { ...Object.fromEntries(inherited), ...UNATTENDED, PATH: searchPath() };
}

function findBash(): string {
  const folders = ["/bin", ...searchPath().split(delimiter).filter(Boolean)];
  return folders.map((folder) => join(folder, "bash")).find(existsSync) ?? "/bin/sh";
}

/** How a command ended. `note` is for the model, and is empty after a plain success. */
export type Ending = { ok: boolean; note: string };

export type Command = { command: string; cwd: string; timeoutMs: number };

/** `output` holds what the model has not been given yet. */
export type Job = { output: CapturedOutput; scope: Scope; ended: Promise<Ending>; ending?: Ending };

export class Shell {
  readonly #processes: ActorRef<ProcessesProtocol>;
  readonly #outputFolder: string;
  readonly #jobs = new Map<string, Job>();
  readonly #runs: { fromMs: number; toMs: number }[] = [];

  constructor(processes: ActorRef<ProcessesProtocol>, outputFolder: string) {
    this.#processes = processes;
    this.#outputFolder = outputFolder;
  }

  get runningJobs(): number {
    return [...this.#jobs.values()].filter((job) => !job.ending).length;
  }

  /** Whether a command was running at that time, and so may be what changed a file. */
  ranAt(timeMs: number): boolean {
    return this.#runs.some(({ fromMs, toMs }) => timeMs >= fromMs - CLOCK_SLACK_MS && timeMs <= toMs);
  }

  newOutput(): CapturedOutput {
    return new CapturedOutput(join(this.#outputFolder, `${randomUUID()}.txt`));
  }

  runProgram(program: Omit<Program, "env">, signal: Signal, onItem: (output: Output) => void): Promise<Exit> {
    return this.#processes.call("run", { ...program, env: environment() }, { signal, onItem });
  }

  /** Runs a command in the foreground. A timeout is an ending like any other; cancelling throws. */
  async run(command: Command, signal: Signal, onText: (text: string) => void): Promise<Ending> {
    const run = { fromMs: Date.now(), toMs: Number.POSITIVE_INFINITY };
    if (this.#runs.push(run) > RUNS_REMEMBERED) this.#runs.shift();
    try {
      return await this.#execute(command, new Scope(signal), onText);
    } finally {
      run.toMs = Date.now() + 1;
    }
  }

  /** Starts a job that outlives the turn, but not its deadline or this session. Returns its id. */
  startJob(command: Command): string {
    if (this.runningJobs >= MAX_JOBS) {
      throw new Failure("too_many_jobs", `${MAX_JOBS} background jobs are running. End one with kill_shell first.`);
    }
    const id = `job-${randomUUID().slice(0, 6)}`;
    const scope = new Scope();
    const ended = this.#execute(command, scope, (text) => job.output.add(text))
      .catch((error): Ending => ({ ok: false, note: scope.aborted ? "Killed." : messageOf(error) }))
      .then((ending) => {
        job.ending = ending;
        return ending;
      });
    const job: Job = { output: this.newOutput(), scope, ended };
    this.#jobs.set(id, job);
    return id;
  }

  job(id: string): Job {
    const job = this.#jobs.get(id);
    if (job) return job;
    const known = this.#jobs.size > 0 ? `Known jobs: ${[...this.#jobs.keys()].join(", ")}.` : "There are none.";
    throw new Failure(
      "not_found",
      `No background job "${id}". Jobs end when their session is closed or restarted. ${known}`,
    );
  }

  async #execute({ command, cwd, timeoutMs }: Command, scope: Scope, onText: (text: string) => void): Promise<Ending> {
    scope.expireIn(timeoutMs, () => new Failure("timeout", `Timed out after ${timeoutMs} ms, and was ended.`));
    try {
      const program = { file: findBash(), args: ["-c", command], cwd, mergeOutput: true };
      const { code, signal, leftovers } = await this.runProgram(program, scope, ({ text }) => onText(text));
      const status = code === 0 ? "" : signal ? `Ended by ${signal}.` : `Exit code ${code}.`;
      const left = leftovers ? " What it left running was ended; use run_in_background to keep a process." : "";
      return { ok: code === 0, note: (status + left).trim() };
    } catch (error) {
      if (isFailure(error, "timeout")) return { ok: false, note: error.message };
      throw error;
    } finally {
      scope.release();
    }
  }
}
