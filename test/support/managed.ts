import { join } from "node:path";
import { expect } from "@jest/globals";
import { ROOT, setUp } from "./cortex.ts";
import { callsTool } from "./model.ts";

/** Like `base`, on a machine with this policy. `manage` replaces the policy. */
export async function setUpManaged(policy, { env, ...options } = {}, base = setUp) {
  const preload = JSON.stringify(join(ROOT, "test/support/managed-path.cjs"));
  const world = await base({ ...options, env: { ...env, NODE_OPTIONS: `--require ${preload}` } });
  const manage = (content) =>
    world.scratch.write("managed.json", typeof content === "string" ? content : { version: "1.0", ...content });
  manage(policy);
  return { ...world, manage };
}

/** What the model is told of one call. */
export async function resultOf({ model }, editor, name, input) {
  model.script = [callsTool(name, input)];
  await editor.prompt();
  return model.results.at(-1);
}

/** How a command, and how a request, is turned down. */
export const refusal = (words) => ({ exitCode: 1, stdout: "", stderr: expect.stringContaining(words) });
export const error = (words) => ({ message: expect.stringContaining(words) });
