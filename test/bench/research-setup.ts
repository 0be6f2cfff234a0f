/** What the research measurements share. They run from the repository's root, by research.sh. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { Folder } from "../support/folder.ts";
import { API_KEY } from "../support/model.ts";

export const BIN = resolve("dist/cortex.cjs");
export const CORPUS = resolve(".build/research-corpus");

/** An empty home and workspace. No search service is used but the stand-in that `research` names. */
export function setUp({ research = {}, network = {}, model = undefined } = {}) {
  const root = mkdtempSync(join(tmpdir(), "cortex-bench-"));
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  const home = new Folder(join(root, "home"), {
    "settings.json": { research: { services: [], ...research }, network },
  });
  const workspace = new Folder(join(root, "workspace"));
  const env = {
    HOME: root,
    CORTEX_HOME: home.root,
    PATH: "/usr/bin:/bin",
    XDG_CACHE_HOME: resolve(".build/cache"),
    ...(model && { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: API_KEY }),
  };
  /** Resolves with the finished job, and the time that the whole command took. */
  const start = async (args, wrapper = []) => {
    const [file, ...rest] = [...wrapper, process.execPath, BIN, "research", "start", "--json", ...args];
    const { stdout, durationMs } = await execa(file, rest, { cwd: workspace.root, env, extendEnv: false });
    return { ...JSON.parse(stdout), wallMs: durationMs };
  };
  return { workspace, env, start };
}
