// Builds dist/. Each entry becomes a CommonJS bundle and a small launcher that runs it through V8's code cache.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { deferSchemas } from "./defer-schemas.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version } = JSON.parse(readFileSync("package.json", "utf8"));

const workers = readdirSync("workers").map((file) => [file.replace(/\.ts$/, ""), `workers/${file}`]);
const entries = [["cortex", "src/cli/main.ts"], ...workers];

/** Large and seldom needed, or shipping a binary: loaded from node_modules on first use. */
const external = [
  "@napi-rs/keyring",
  "@vscode/ripgrep",
  "chardet",
  "https-proxy-agent",
  "iconv-lite",
  "open",
  "undici",
];

const common = { bundle: true, platform: "node", target: "node20.19", logLevel: "warning" };
const script = { ...common, format: "cjs", minifyWhitespace: true, minifySyntax: true };

async function buildEntry(name, source) {
  const bundle = `dist/${name}.bundle.cjs`;
  await build({
    ...script,
    entryPoints: [source],
    outfile: bundle,
    external,
    plugins: [deferSchemas],
    mainFields: ["module", "main"],
    // A cached script cannot use import(), so lazy imports become require().
    supported: { "dynamic-import": false },
    define: { CORTEX_VERSION: JSON.stringify(version), "import.meta.dirname": "__dirname" },
  });
  const hash = createHash("sha256").update(readFileSync(bundle)).digest("hex").slice(0, 16);
  await build({
    ...script,
    entryPoints: ["src/cli/launcher.ts"],
    outfile: `dist/${name}.cjs`,
    banner: { js: "#!/usr/bin/env node" },
    define: { BUNDLE_NAME: JSON.stringify(name), BUNDLE_HASH: JSON.stringify(hash) },
  });
  chmodSync(`dist/${name}.cjs`, 0o755);
}

/** Threads and processes bypass jest's transform, so the programs that tests and the demo start are built too. */
function buildSupport() {
  const entryPoints = ["test/support/programs/*.ts"];
  return build({ ...common, format: "esm", packages: "external", entryPoints, outdir: ".build" });
}

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  ...entries.map(([name, source]) => buildEntry(name, source)),
  existsSync("test/support/programs") && buildSupport(),
]);
