/** Where a plugin comes from: a folder, or a git repository of which a copy is kept. */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { Scope } from "../actors/cancellation.ts";
import { Failure, isFailure } from "../actors/failure.ts";
import { type Output, PROCESSES, type ProcessesProtocol, processesChild } from "../actors/processes.ts";
import { Supervisor } from "../actors/supervisor.ts";
import { cortexHome, expandTilde, storing } from "../settings/home.ts";
import { withLock } from "../settings/lock.ts";
import { headline } from "../text/display.ts";
import { environment } from "../tools/shell.ts";

const CACHE = join(cortexHome(), "plugin-cache");
const FETCH_MS = 50_000;
/** A start waits this long for news of a plugin that it has, and asks only this often. */
const REFRESH_MS = 3_000;
const FRESH_FOR_MS = 60 * 60_000;

/** `inner` is a folder inside the repository. */
export type Repository = { url: string; ref?: string; inner?: string };

/**
 * Relative paths start at `base`. A folder there wins over `owner/repo`, unless `base` is not the user's own: then a
 * project could put its code in the place of a plugin, by having a folder of that name.
 */
export function parseSource(given: string, base: string, isOwnBase = true): string | Repository {
  const source = given.trim();
  const [, address = "", ref] = /^(.*?)(?:#(\w[^\s#]*))?$/s.exec(source) ?? [];
  if (/^((https?|ssh|git|file):\/\/|\w[\w.-]*@\w[\w.-]*:)\S+$/.test(address)) return { url: address, ref };
  const [, prefix, repository, inner] =
    /^(github:|github\.com\/)?(\w[\w-]*\/[\w.-]+?)(?:\.git)?((?:\/\w[\w.-]*)*)\/?$/.exec(address) ?? [];
  const folder = resolve(base, expandTilde(source));
  if (!prefix && existsSync(`${folder}/`)) {
    if (!repository || isOwnBase) return folder;
    throw new Failure("invalid", `${source} could be a folder or a repository. Write ./${source} or github:${source}.`);
  }
  if (repository) return { url: `https://github.com/${repository}.git`, ref, inner };
  const forms = "a folder, owner/repo, owner/repo#branch or a git URL";
  throw new Failure("invalid", `There is no folder at ${withoutLogin(source)}. A plugin's source is ${forms}.`);
}

/** For a message or a file: an address may hold a token. */
export function withoutLogin(text: string): string {
  return text.replace(/(https?:\/\/)[^/\s]*@/g, "$1");
}

/** The folder of a source. Unless it must be `latest`, a copy that cannot be refreshed serves as it is. */
export async function folderOf(source: string | Repository, { latest = false } = {}): Promise<string> {
  if (typeof source === "string") return source;
  const key = createHash("sha256")
    .update(`${withoutLogin(source.url)}#${source.ref}`)
    .digest("hex")
    .slice(0, 16);
  const folder = join(CACHE, key);
  const [tree, history] = [join(folder, "files"), join(folder, "git")];
  const isFresh = (): boolean => !latest && existsSync(tree) && Date.now() - statSync(folder).mtimeMs < FRESH_FOR_MS;
  const update = async (): Promise<void> => {
    if (isFresh()) return;
    const isOptional = !latest && existsSync(tree);
    try {
      await checkOut(source, history, tree, isOptional ? REFRESH_MS : FETCH_MS);
    } catch (error) {
      if (!isOptional || !isFailure(error, "git_failed")) throw error;
    }
    storing(folder, () => utimesSync(folder, new Date(), new Date()));
  };
  if (!isFresh()) await withLock(folder, update);
  return join(tree, source.inner ?? "");
}

/** `tree` only ever holds a whole commit. `history` is scratch, so no interrupted run can leave it broken. */
async function checkOut(
  { url, ref = "HEAD" }: Repository,
  history: string,
  tree: string,
  withinMs: number,
): Promise<void> {
  const draft = `${tree}.new`;
  const clear = (...paths: string[]): void => {
    for (const path of paths) rmSync(path, { recursive: true, force: true });
  };
  storing(draft, () => {
    clear(history, draft);
    mkdirSync(draft, { recursive: true, mode: 0o700 });
  });
  const failure = (why: string): Failure =>
    new Failure("git_failed", withoutLogin(`Cannot fetch ${url}: ${headline(withoutLogin(why), 400)}`));
  // A supervisor of its own, so that git never outlives whichever command needed it.
  const supervisor = new Supervisor(() => {});
  supervisor.add(processesChild(supervisor.watchdog));
  const processes = supervisor.ref<ProcessesProtocol>(PROCESSES);
  const scope = new Scope().expireIn(withinMs, () => failure(`no answer in ${withinMs / 1000} s.`));
  try {
    for (const command of [["init"], ["fetch", "--depth=1", "--", url, ref], ["checkout", "FETCH_HEAD"]]) {
      const args = [`--git-dir=${history}`, `--work-tree=${draft}`, ...command.toSpliced(1, 0, "--quiet")];
      let said = "";
      const onItem = ({ text }: Output): void => {
        said = (said + text).slice(0, 4_000);
      };
      const git = { file: "git", args, cwd: draft, env: environment(), mergeOutput: true };
      const { code } = await processes.call("run", git, { signal: scope, onItem });
      if (code !== 0) throw failure(said);
    }
    storing(tree, () => {
      clear(tree);
      renameSync(draft, tree);
    });
  } finally {
    scope.release();
    await supervisor.shutdown();
    storing(history, () => clear(history, draft));
  }
}
