import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const API = "src/chain/api/proxy.ts";

/** What the package exports, with its types, and the script that gives a sandboxed module the same API. */
export async function buildProxyApi() {
  const common = { bundle: true, platform: "neutral", target: "es2022", logLevel: "warning" };
  // The API is one file of types and one function, so without that function's body it is its own declaration.
  mkdirSync("dist", { recursive: true });
  writeFileSync("dist/proxy.d.ts", readFileSync(API, "utf8").replace(/^(export function .*) \{\n.*?\n\}$/gms, "$1;"));
  await Promise.all([
    build({ ...common, format: "esm", entryPoints: [API], outfile: "dist/proxy.js" }),
    build({ ...common, format: "iife", entryPoints: ["src/chain/outside/sandbox-guest.ts"], outdir: "dist" }),
  ]);
}
