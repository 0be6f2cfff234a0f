// Builds dist/. Each entry becomes a CommonJS bundle and a small launcher that runs it through V8's code cache.
import { createHash } from "node:crypto";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { buildProxyApi } from "./build-proxy-api.js";
import { bundleInk } from "./bundle-ink.js";
import { deferSchemas } from "./defer-schemas.js";
import { writeNotices } from "./notices.js";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const { version, dependencies } = JSON.parse(readFileSync("package.json", "utf8"));

const workers = readdirSync("workers").map((file) => [file.replace(/\.ts$/, ""), `workers/${file}`]);
const entries = [["cortex", "src/cli/main.ts"], ["terminal", "src/terminal/main.ts"], ...workers];

/** These ship a binary, or are large and seldom needed. Every other library is bundled, so it is a dev dependency. */
const external = Object.keys(dependencies);

const common = { bundle: true, platform: "node", target: "node20.19", logLevel: "warning" };
const script = { ...common, format: "cjs", minifyWhitespace: true, minifySyntax: true };

/** The launcher calls this function. Wrapping the text there would keep a second copy of it in every thread. */
const AS_FUNCTION = { banner: { js: "(function(require,module,__dirname,__filename){" }, footer: { js: "})" } };

/** Logins need most of the gateway's code, which the command line should not carry. */
const authApart = {
  name: "auth-apart",
  setup: (build) => build.onResolve({ filter: /^\.\.\/auth\.ts$/ }, () => ({ path: "./auth.cjs", external: true })),
};

function buildBundle(source, outfile, options) {
  return build({
    ...script,
    ...options,
    entryPoints: [source],
    outfile,
    external,
    metafile: true,
    plugins: [deferSchemas, authApart, bundleInk],
    mainFields: ["module", "main"],
    // A cached script cannot use import(), so lazy imports become require().
    supported: { "dynamic-import": false },
    define: { CORTEX_VERSION: JSON.stringify(version), "import.meta.dirname": "__dirname" },
  });
}

async function buildEntry(name, source) {
  const bundle = `dist/${name}.bundle.cjs`;
  const result = await buildBundle(source, bundle, AS_FUNCTION);
  const hash = createHash("sha256").update(readFileSync(bundle)).digest("hex").slice(0, 16);
  await build({
    ...script,
    entryPoints: ["src/cli/launcher.ts"],
    outfile: `dist/${name}.cjs`,
    banner: { js: "#!/usr/bin/env node" },
    define: { BUNDLE_NAME: JSON.stringify(name), BUNDLE_HASH: JSON.stringify(hash) },
  });
  chmodSync(`dist/${name}.cjs`, 0o755);
  return result;
}

/** Threads and processes bypass jest's transform, so the programs that tests and the demo start are built too. */
function buildSupport() {
  const entryPoints = ["test/support/programs/*.ts"];
  return build({ ...common, format: "esm", packages: "external", entryPoints, outdir: ".build" });
}

rmSync("dist", { recursive: true, force: true });
const bundles = Promise.all([
  ...entries.map(([name, source]) => buildEntry(name, source)),
  buildBundle("src/cli/auth.ts", "dist/auth.cjs"),
]);
await Promise.all([bundles.then(writeNotices), buildProxyApi(), existsSync("test/support/programs") && buildSupport()]);
