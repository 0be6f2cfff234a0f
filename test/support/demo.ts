/** The real cortex, in a scratch folder, on a model whose every reply is written below. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { Folder } from "./folder.ts";
import { API_KEY, call, callsTool, ScriptedModel, says } from "./model.ts";

/** From .build/, where this runs once it is bundled. */
export const BIN = fileURLToPath(new URL("../dist/cortex.cjs", import.meta.url));

const TASK = "greet.js prints the wrong word. Fix it and run it.";
const SCRIPT = [
  { text: ["I will look at the file first."], calls: [call("read", { file_path: "greet.js" })] },
  callsTool("edit", { file_path: "greet.js", old_string: "Goodbye", new_string: "Hello" }),
  callsTool("bash", { command: "node greet.js" }),
  ({ messages }) => says("Fixed. ", `It now prints: ${messages.at(-1).text}`),
];

export async function runDemo() {
  const scratch = mkdtempSync(join(tmpdir(), "cortex-demo-"));
  const project = new Folder(join(scratch, "project"), { "greet.js": 'console.log("Goodbye, world");\n' });
  const model = await new ScriptedModel().start();
  model.script = [...SCRIPT];
  const env = {
    HOME: scratch,
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
  };
  try {
    console.log("In this demo the model is SCRIPTED; the agent, its tools and the file are real.\n");
    console.log(`greet.js before: ${project.read("greet.js")}\n$ cortex --bypass -p "${TASK}"`);
    await execa(process.execPath, [BIN, "--bypass", "-p", TASK], {
      cwd: project.root,
      env,
      extendEnv: false,
      stdio: "inherit",
    });
    console.log(`\ngreet.js after:  ${project.read("greet.js")}`);
  } finally {
    model.stop();
    rmSync(scratch, { recursive: true, force: true });
  }
}
