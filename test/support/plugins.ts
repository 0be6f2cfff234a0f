import { Folder } from "./folder.ts";

export const markdown = (fields, body) =>
  `---\n${Object.entries(fields)
    .map(([key, value]) => `${key}: ${value}\n`)
    .join("")}---\n${body}\n`;

export const hook = (command, matcher?, rest?) => [{ matcher, hooks: [{ type: "command", command, ...rest }] }];

/** A command that answers a tool's hook with this. */
export const answering = (hookSpecificOutput) => `echo '${JSON.stringify({ hookSpecificOutput })}'`;

export function makePlugin(scratch, manifest, files = {}, place = `plugins/${manifest.name}`) {
  return new Folder(scratch.path(place), { ".cortex-plugin/plugin.json": manifest, ...files });
}
