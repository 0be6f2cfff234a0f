/** What the parts of the benchmark share. They run from the repository's root, by run.sh. */
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { execa } from "execa";
import { Editor } from "../support/editor.ts";
import { Folder } from "../support/folder.ts";
import { API_KEY } from "../support/model.ts";

export const BIN = resolve("dist/cortex.cjs");
export const CORPUS = resolve(".build/research-corpus");

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "cortex-bench-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true, maxRetries: 5 }));

export const report = (figure, value, target = "") =>
  console.log(`${figure.padEnd(72)} ${String(value).padEnd(24)} ${target && `target: ${target}`}`.trimEnd());

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
export const ms = (value) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;
export const times = (value, base) => `${(value / base).toFixed(2)}×`;

export async function timed(work) {
  const startedMs = performance.now();
  await work();
  return performance.now() - startedMs;
}

/** The median time of each piece of work, taken in turn. Work that returns a number has timed itself. */
export async function mediansMs({ runs, warmUps = 0 }, ...works) {
  const samples = works.map(() => []);
  for (let run = -warmUps; run < runs; run++) {
    for (const [index, work] of works.entries()) {
      const startedMs = performance.now();
      const ownMs = await work();
      if (run >= 0) samples[index].push(typeof ownMs === "number" ? ownMs : performance.now() - startedMs);
    }
  }
  return samples.map(median);
}

/** An empty home and workspace. No search service is used but a stand-in that `settings` names. */
export function setUp({ model = undefined, settings = {}, homeFiles = {} } = {}) {
  const root = mkdtempSync(join(scratch, "world-"));
  const home = new Folder(join(root, "home"), {
    "settings.json": { ...settings, research: { services: [], ...settings.research } },
    ...homeFiles,
  });
  const workspace = new Folder(join(root, "workspace"));
  const env = {
    HOME: root,
    CORTEX_HOME: home.root,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    XDG_CACHE_HOME: join(scratch, "cache"),
    ...(model && { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: API_KEY }),
  };
  /** `wrapper` is a program to run it under. */
  const run = (args, { wrapper = [], ...options } = {}) => {
    const [file, ...rest] = [...wrapper, process.execPath, BIN, ...args];
    return execa(file, rest, { cwd: workspace.root, env, extendEnv: false, stdin: "ignore", ...options });
  };
  const connect = async (...args) => {
    const editor = new Editor([process.execPath, BIN, "acp", "serve", ...args], { cwd: workspace.root, env });
    await editor.request("initialize", { protocolVersion: 1 });
    return editor;
  };
  return { home, workspace, env, run, connect };
}
