import { go, type Snapshot, snapshot } from "fuzzysort";
import { Scope } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { LineSplitter } from "../text/lines.ts";

const MAX_FILES = 200_000;
const MAX_PATH_LENGTH = 4_096;
const TIMEOUT_MS = 5_000;
const FRESH_MS = 15_000;

/** The files that `@` offers: those that the ignore files let through. They are listed when first asked for. */
export class ProjectFiles {
  readonly #cwd: () => string;
  readonly #changed: () => void;
  #listed: { cwd: string; atMs: number } | undefined;
  #paths: string[] = [];
  #index: Snapshot = snapshot([]);

  constructor(cwd: () => string, changed: () => void) {
    this.#cwd = cwd;
    this.#changed = changed;
  }

  /** The best of those known now. `changed` is called when more are. */
  matching(typed: string, limit: number): string[] {
    const cwd = this.#cwd();
    if (this.#listed?.cwd !== cwd || Date.now() - this.#listed.atMs > FRESH_MS) {
      this.#listed = { cwd, atMs: Date.now() };
      void this.#list(cwd);
    }
    return typed ? go(typed, this.#index, { limit }).map(({ target }) => target) : this.#paths.slice(0, limit);
  }

  async #list(cwd: string): Promise<void> {
    const [{ shellFor }, { rgPath }] = await Promise.all([import("./programs.ts"), import("@vscode/ripgrep")]);
    const scope = new Scope().expireIn(TIMEOUT_MS, () => new Failure("timeout", "The listing took too long."));
    const paths: string[] = [];
    const lines = new LineSplitter(MAX_PATH_LENGTH, (path) => paths.push(path) >= MAX_FILES && scope.cancel());
    const args = ["--no-config", "--files", "--hidden", "--no-require-git", "--no-messages", "--glob=!.git"];
    await shellFor(cwd)
      .runProgram({ file: rgPath, args, cwd, mergeOutput: false }, scope, ({ text }) => lines.push(text))
      // What was found by then is still worth offering.
      .catch(() => {})
      .finally(() => scope.release());
    this.#paths = paths.sort((one, other) => one.length - other.length);
    this.#index = snapshot(paths);
    this.#changed();
  }
}
