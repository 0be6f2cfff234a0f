import { join } from "node:path";
import * as z from "zod";
import { mayReveal } from "../permissions/judge.ts";
import { globMatcher, ripgrep, searchBase } from "./ripgrep.ts";
import { defineTool, locate, MAX_RESULT_LENGTH, plainArgument } from "./tool.ts";

const MAX_LINES = 300;
/** `path NUL number:text`, with `-` in place of `:` for a line of context. */
const FORMAT = ["--null", "--with-filename", "--line-number", "--no-heading", "--no-context-separator", "--crlf"];
const LONG_LINES = ["--max-columns=400", "--max-columns-preview"];

/** Spares ripgrep the files whose name cannot match. As a file type, since that leaves the ignore files in force. */
function onlyNames(glob = ""): string[] {
  const name = /^(?:[^{(!,]*\/)?((?:[\w.*?-]|\{[\w.-]+(?:,[\w.-]+)+\})+)$/.exec(glob)?.[1];
  return name && !/\*\*|\.\./.test(name) ? [`--type-add=wanted:${name}`, "--type=wanted"] : [];
}

export const grep = defineTool({
  name: "grep",
  description: "Search file contents for a regular expression (ripgrep syntax). Skips what .gitignore excludes.",
  input: z.object({
    pattern: plainArgument,
    path: plainArgument.optional().describe("The file or folder to search"),
    glob: plainArgument.optional().describe("Only files that match, such as *.ts"),
    ignore_case: z.boolean().optional(),
    context: z.int().min(0).max(50).optional().describe("Lines to show around each match"),
  }),
  kind: "search",
  afterCrash: "rerun",
  prepare({ pattern, path = ".", glob, ignore_case: ignoreCase, context: around = 0 }, context) {
    const { policy } = context;
    const target = locate(path, policy.project);
    const args = [
      ...FORMAT,
      ...LONG_LINES,
      `--context=${around}`,
      ...(ignoreCase ? ["-i"] : []),
      `--regexp=${pattern}`,
    ];
    return {
      title: `Search for ${pattern} in ${policy.project.display(target.real)}`,
      access: { type: "read", target },
      async run() {
        const base = searchBase(target.real);
        const matches = await globMatcher(glob ?? "**", base.folder, policy.project.cwd.real);
        const found: { file: string; text: string }[] = [];
        let [length, full] = [0, false];
        await ripgrep([...args, ...onlyNames(glob)], base, context, (line) => {
          const [name = "", text] = line.split("\0", 2);
          const real = join(base.folder, name);
          // A file that was named by itself has been judged already.
          if (text === undefined || !matches(name)) return true;
          if (real !== target.real && !mayReveal("grep", real, "content", policy)) return true;
          length += line.length;
          full = found.length === MAX_LINES || length > MAX_RESULT_LENGTH;
          if (!full) found.push({ file: policy.project.display(real), text: text.replace(/\r$/, "") });
          return !full;
        });
        found.sort((a, b) => (a.file < b.file ? -1 : a.file > b.file ? 1 : 0));
        const lines = found.map(({ file, text }) => `${file}:${text}`);
        if (full) lines.push("[More matches were left out. Narrow the pattern, path or glob.]");
        return { text: lines.join("\n") || "No matches." };
      },
    };
  },
});
