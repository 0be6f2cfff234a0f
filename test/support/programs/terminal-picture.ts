/** Makes docs/terminal.svg: the real client and agent at work in a scratch project, on a scripted model. */
import { mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { Folder } from "../folder.ts";
import { API_KEY, call, callsTool, ScriptedModel, says } from "../model.ts";
import { pictureOf } from "../picture.ts";
import { Terminal } from "../terminal.ts";

/** From .build/, where this runs once it is bundled. */
const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));

const FILES = {
  "package.json": { type: "module" },
  "cart.js": `export function total(prices, discount) {
  const sum = prices.reduce((a, b) => a + b, 0);
  return Math.round(sum - discount);
}
`,
  "check.js": `import { total } from "./cart.js";\nconsole.log("10% off 2000 is", total([1500, 500], 0.1));\n`,
};

const SCRIPT = [
  { thinks: "The discount may be in the wrong unit.", calls: [call("read", { file_path: "cart.js" })] },
  callsTool("edit", { file_path: "cart.js", old_string: "sum - discount", new_string: "sum * (1 - discount)" }),
  callsTool("bash", { command: "node check.js" }),
  says(
    "Callers pass the discount as a **fraction**, but `total` subtracted it as cents.\n\n",
    "```js\ntotal([1500, 500], 0.1); // 1800, and it was 2000\n```",
  ),
];

const home = new Folder(realpathSync(mkdtempSync(join(tmpdir(), "cortex-picture-"))));
const memory = inProject("node_modules/@modelcontextprotocol/server-memory/dist/index.js");
home.write(".snowflake/cortex/mcp.json", { mcpServers: { memory: { command: process.execPath, args: [memory] } } });
const model = await new ScriptedModel().start();
model.script = SCRIPT;
const terminal = new Terminal([process.execPath, inProject("dist/cortex.cjs"), "-m", "openai/scripted"], {
  cwd: new Folder(home.path("shop"), FILES).root,
  env: {
    HOME: home.root,
    PATH: `${dirname(process.execPath)}:/bin`,
    OPENAI_BASE_URL: model.url,
    OPENAI_API_KEY: API_KEY,
  },
  columns: 88,
  rows: 40,
});
try {
  await terminal.shows("MCP 1/1");
  terminal.enter("Why does 10% off change nothing?");
  for (const question of ["Allow edits", "Run this command?"]) {
    await terminal.shows(question);
    terminal.type("y");
  }
  await terminal.settlesOn("it was 2000");
  writeFileSync(inProject("docs/terminal.svg"), pictureOf(terminal.emulator, terminal.window.split("\n").length));
} finally {
  await terminal.close();
  model.stop();
  rmSync(home.root, { recursive: true, force: true, maxRetries: 5 });
}
