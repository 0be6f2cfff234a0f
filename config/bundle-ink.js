import { readFile } from "node:fs/promises";
import { resolve } from "node:path";

/** Each is a file, a text in it, and what takes its place. */
const EDITS = [
  // React picks its build by a variable that belongs to the user's own project.
  [/[\\/](react|react-reconciler|scheduler)[\\/][\w-]+\.js$/, "process.env.NODE_ENV", '"production"'],
  // The developer tools are loaded by a top-level await.
  [/[\\/]ink[\\/]build[\\/](ink|reconciler)\.js$/, "isDev()", "false"],
  // With CI set ink draws nothing, but the client opens only where there is a terminal.
  [/[\\/]is-in-ci[\\/]index\.js$/, "export default isInCi", "export default false"],
  [/[\\/]yoga-wasm-base64-esm\.js$/, "import.meta.url", '""'],
  // Its WebAssembly is inline, and fetching that would make Node load its HTTP client.
  [/[\\/]yoga-wasm-base64-esm\.js$/, "typeof fetch", '""'],
];

/** This esbuild plugin fits ink into a CommonJS bundle that behaves alike whatever the environment holds. */
export const bundleInk = {
  name: "bundle-ink",
  setup(build) {
    build.onResolve({ filter: /^yoga-layout$/ }, () => ({ path: resolve("src/terminal/yoga.ts") }));
    for (const [filter] of EDITS) {
      build.onLoad({ filter }, async ({ path }) => {
        let contents = await readFile(path, "utf8");
        for (const [file, text, replacement] of EDITS)
          if (file.test(path)) contents = contents.replaceAll(text, replacement);
        return { contents };
      });
    }
  },
};
