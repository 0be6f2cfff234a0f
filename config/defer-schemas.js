import { readFile } from "node:fs/promises";

const DEFER = `
function defer(build) {
  let schema;
  const built = () => (schema ??= build());
  const plainly = { jitless: true };
  return { built, parse: (value) => built().parse(value, plainly), safeParse: (value) => built().safeParse(value, plainly) };
}`;

/** A top-level `const zName = …;`, up to the next line that is not indented. */
const DEFINITION = /^((?:export )?const z[A-Z]\w* = )(.*?);$(?!\n[ \t})])/gms;

/**
 * The ACP SDK builds some 300 zod schemas when it loads, which would be a fifth of cortex's start-up, and a
 * connection uses a few. This esbuild plugin has each one built at its first use, and run without the compiling
 * that only thousands of messages would repay. What is checked stays the same.
 */
export const deferSchemas = {
  name: "defer-schemas",
  setup(build) {
    build.onLoad({ filter: /@agentclientprotocol[\\/]sdk[\\/].*(zod|guards)\.gen\.js$/ }, async ({ path }) => {
      const deferred = (await readFile(path, "utf8")).replace(
        DEFINITION,
        (_, head, schema) => `${head}/* @__PURE__ */ defer(() => ${schema.replace(/\bz[A-Z]\w*/g, "$&.built()")});`,
      );
      return { contents: deferred + DEFER };
    });
  },
};
