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
import { PRIVATE_STORE_VARIABLE } from "../settings/private-store.ts";
import type { Intent, JobRecord } from "../store/intents.ts";
import { abridged, headline } from "../text/display.ts";
import { CapturedOutput } from "./captured-output.ts";

const MAX_JOBS = 32;
/** File times come from a coarser clock than ours. */
const CLOCK_SLACK_MS = 10;
/** How much of a job's output the model gets unasked. */
const NEWS_BYTES = 2_000;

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

/** What a program gets of ours: no model credentials, and nothing that waits for a person. */
export function environment(): Record<string, string> {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !CREDENTIAL_VARIABLES.test(name) && name !== PRIVATE_STORE_VARIABLE,
  );
  return { ...Object.fromEntries(inherited), ...UNATTENDED, PATH: searchPath() };
}

function findBash(): string {
  const folders = ["/bin", ...searchPath().split(delimiter).filter(Boolean)];
  return folders.map((folder) => join(folder, "bash")).find(existsSync) ?? "/bin/sh";
}

/** How a command ended. `note` is for the model, and is empty after a plain success. */
export type Ending = { ok: boolean; note: string };

export type Command = { command: string; cwd: string; timeoutMs: number };

/** What outlives the session's actor, and the way to the user. */
export type ShellMemory = {
  runs: ReadonlyMap<number, number | undefined>;
  jobs: ReadonlyMap<string, JobRecord>;
  note: (intent: Intent) => void;
  tell: (text: string) => void;
};

/** `output` holds what the model has not been given yet. */
type Job = { output: CapturedOutput; scope: Scope; ended: Promise<void> };

export class Shell {
  readonly #processes: ActorRef<ProcessesProtocol>;
  readonly #outputFolder: string;
  readonly #memory: ShellMemory;
  readonly #running = new Map<string, Job>();

  constructor(processes: ActorRef<ProcessesProtocol>, outputFolder: string, memory: ShellMemory) {
    this.#processes = processes;
    this.#outputFolder = outputFolder;
    this.#memory = memory;
    // What the last incarnation had running was ended with it.
    for (const [fromMs, toMs] of [...memory.runs])
      if (toMs === undefined) memory.note({ type: "ran", fromMs, toMs: Date.now() });
    for (const [id, job] of [...memory.jobs]) {
      if (!job.ending)
        memory.note({ type: "job", id, job: { ...job, ending: "Ended with the session, so its outcome is unknown." } });
    }
  }

  get runningJobs(): number {
    return this.#running.size;
  }

  /** Whether a command was running at that time, and so may be what changed a file. */
  ranAt(timeMs: number): boolean {
    return [...this.#memory.runs].some(
      ([fromMs, toMs = timeMs]) => timeMs >= fromMs - CLOCK_SLACK_MS && timeMs <= toMs,
    );
  }

  newOutput(): CapturedOutput {
    return new CapturedOutput(join(this.#outputFolder, `${randomUUID()}.txt`));
  }

  runProgram(program: Omit<Program, "env">, signal: Signal, onItem: (output: Output) => void): Promise<Exit> {
    return this.#processes.call("run", { ...program, env: environment() }, { signal, onItem });
  }

  /** A timeout is an ending like any other; cancelling throws. */
  async run({ command, cwd, timeoutMs }: Command, signal: Signal, onText: (text: string) => void): Promise<Ending> {
    const scope = new Scope(signal).expireIn(
      timeoutMs,
      () => new Failure("timeout", `Timed out after ${timeoutMs} ms, and was ended.`),
    );
    // With a fraction, so that two which start together differ.
    const fromMs = Date.now() + Math.random();
    this.#memory.note({ type: "ran", fromMs });
    try {
      const program = { file: findBash(), args: ["-c", command], cwd, mergeOutput: true };
      const { code, signal, leftovers } = await this.runProgram(program, scope, ({ text }) => onText(text));
      const status = code === 0 ? "" : signal ? `Ended by ${signal}.` : `Exit code ${code}.`;
      const left = leftovers ? " What it left running was ended; use run_in_background to keep a process." : "";
      return { ok: code === 0, note: (status + left).trim() };
    } catch (error) {
      if (isFailure(error, "timeout")) return { ok: false, note: error.message };
      if (!isFailure(error, "actor_died")) throw error;
      return { ok: false, note: "It was interrupted and ended, and its outcome is unknown." };
    } finally {
      scope.release();
      this.#memory.note({ type: "ran", fromMs, toMs: Date.now() + 1 });
    }
  }

  /** Starts a job that outlives the turn, but not its deadline or this session. Returns its id. */
  startJob(command: Command): string {
    if (this.runningJobs >= MAX_JOBS) {
      throw new Failure("too_many_jobs", `${MAX_JOBS} background jobs are running. End one with kill_shell first.`);
    }
    const [id, title, scope] = [`job-${randomUUID().slice(0, 6)}`, headline(command.command, 100), new Scope()];
    this.#memory.note({ type: "job", id, job: { title, output: "" } });
    const ended = this.run(command, scope, (text) => job.output.add(text))
      .then(
        ({ note }) => note || "Exit code 0.",
        (error) => (scope.aborted ? "Killed." : messageOf(error)),
      )
      .then((ending) => {
        this.#running.delete(id);
        this.#memory.note({
          type: "job",
          id,
          job: { title, output: job.output.toString(), ending, isTold: scope.aborted },
        });
        if (!scope.aborted) this.#memory.tell(`The background job ${id} (${title}) has ended. ${ending}`);
      });
    const job: Job = { output: this.newOutput(), scope, ended };
    this.#running.set(id, job);
    return id;
  }

  /** Undefined for a job that has ended. */
  runningJob(id: string): Job | undefined {
    if (this.#memory.jobs.has(id)) return this.#running.get(id);
    const known = [...this.#memory.jobs.keys()].slice(-MAX_JOBS).join(", ");
    throw new Failure("not_found", `No background job "${id}". ${known ? `Known jobs: ${known}.` : "There are none."}`);
  }

  /** What a job has printed since this was last asked, and how it ended if it has. */
  collect(id: string): { output: string; ending?: string } {
    const [job, record] = [this.runningJob(id), this.#memory.jobs.get(id) as JobRecord];
    if (!job) {
      this.#memory.note({ type: "job", id, job: { ...record, output: "", isTold: true } });
      return record;
    }
    const output = job.output.toString();
    job.output = this.newOutput();
    return { output };
  }

  /** The jobs whose end the model does not know of. */
  endedJobs(): { id: string; news: string }[] {
    return [...this.#memory.jobs].flatMap(([id, { title, output, ending, isTold }]) =>
      ending && !isTold
        ? {
            id,
            news: `The background job ${id} (${title}) has ended. ${ending}\n${abridged(output, NEWS_BYTES)}`.trim(),
          }
        : [],
    );
  }

  markTold(id: string): void {
    this.#memory.note({ type: "job", id, job: { ...(this.#memory.jobs.get(id) as JobRecord), isTold: true } });
  }
}
