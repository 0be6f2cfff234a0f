/** Outside agents and proxies as command lines, and what a test asks of a chain. */
import { join } from "node:path";
import { expect } from "@jest/globals";
import { BIN, ROOT, startCortex } from "./cortex.ts";

const node = (path, words) => [process.execPath, path, ...words].map((word) => `'${word}'`).join(" ");
export const outsideAgent = (...traits) => node(join(ROOT, ".build/outside-agent.js"), traits);
export const outsideProxy = (...traits) => node(join(ROOT, ".build/outside-proxy.js"), traits);
export const alone = (proxy) => node(BIN, ["proxy", proxy]);
export const proxies = (...specs) => specs.flatMap((spec) => ["--proxy", spec]);

export const jsonLines = (text) => text.trim().split("\n").map(JSON.parse);
export const error = (pattern) => ({ message: expect.stringMatching(pattern) });

/** What the editor is shown in answer to a prompt. */
export async function answerTo(editor, prompt) {
  const before = editor.text().length;
  await editor.prompt(prompt);
  return editor.text().slice(before);
}

export const saidTo = (model) => model.requests.at(-1).messages.map(({ text }) => text);

/** A session of the outside agent. `sent` gives the params of what it was sent. */
export async function startBehind(traits, { args: more = [], ...options } = {}) {
  const args = ["--agent", outsideAgent(...traits), ...more];
  const world = await startCortex({ args, ...options });
  const sent = (method) =>
    jsonLines(world.workspace.read("received")).flatMap((message) => (message.method === method ? message.params : []));
  const recall = async (editor = world.editor) => JSON.parse(await answerTo(editor, "recall"));
  const killAgent = async () => process.kill((await world.editor.actor("agent")).pid, "SIGKILL");
  return { ...world, args, sent, recall, killAgent };
}
