import { cpSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { execa } from "execa";
import { violation } from "../support/acp-schema.ts";
import { ROOT, setUp } from "../support/cortex.ts";
import { callsTool, says } from "../support/model.ts";

/**
 * A folder with `cortex` in it. install.sh passes the one that npm made. Without the network, the
 * package is laid out as npm would, on this checkout's dependencies.
 */
async function installedBin(scratch) {
  if (process.env.CORTEX_INSTALLED_BIN) return process.env.CORTEX_INSTALLED_BIN;
  for (const name of ["dist", "package.json"])
    cpSync(join(ROOT, name), scratch.path(`package/${name}`), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), scratch.path("package/node_modules"));
  scratch.write("bin/.keep", "");
  scratch.link("bin/cortex", `../package/${JSON.parse(scratch.read("package/package.json")).bin.cortex}`);
  return scratch.path("bin");
}

test("acpx drives the installed cortex through read, edit, shell and answer in a git repository", async () => {
  const { env, scratch, workspace, model } = await setUp({
    files: { "sum.js": "export const sum = (a, b) => a - b;\n" },
    model: [
      callsTool("read", { file_path: "sum.js" }),
      callsTool("edit", { file_path: "sum.js", old_string: "a - b", new_string: "a + b" }),
      callsTool("bash", { command: "git status --short" }),
      says("Fixed the sign."),
    ],
  });
  const run = execa({
    cwd: workspace.root,
    env: { ...env, PATH: `${await installedBin(scratch)}:${env.PATH}` },
    extendEnv: false,
    stdin: "ignore",
  });
  await run`git init -q`;
  await run`git add .`;
  await run`git -c user.name=test -c user.email=test@example.invalid commit -qm start`;

  const acpx = join(ROOT, "node_modules/.bin/acpx");
  const { stdout } = await run`${acpx} --agent ${"cortex acp serve"} --approve-all --format json exec ${"Fix sum"}`;

  expect(model.results).toEqual([expect.stringContaining("a - b"), expect.stringContaining("Edited"), " M sum.js\n"]);
  expect((await run`git diff`).stdout).toContain("+export const sum = (a, b) => a + b;");
  const traffic = stdout.split("\n").map((line) => JSON.parse(line));
  expect(traffic.map(({ method }) => method)).toEqual(
    expect.arrayContaining(["session/request_permission", "fs/write_text_file"]),
  );
  expect(stdout).toContain("Fixed the sign.");
  // The list of commands comes a moment after a session opens, which may be after so quick a turn.
  expect(traffic.findLast(({ result }) => result).result).toEqual({ stopReason: "end_turn" });
  expect(traffic.filter(({ method }) => method).flatMap((message) => violation(message) ?? [])).toEqual([]);
});
