import { createReadStream, readFileSync } from "node:fs";
import * as z from "zod";
import { toAbortSignal } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { imageBlock } from "../store/images.ts";
import { LineSplitter } from "../text/lines.ts";
import { isInConflict, MAX_FILE_BYTES, statFile } from "./files.ts";
import { plain } from "./line-ends.ts";
import { defineTool, locate, MAX_RESULT_LENGTH, type Outcome, plainArgument, type ToolContext } from "./tool.ts";

const DEFAULT_LINES = 2000;
const MAX_LINE_LENGTH = 4000;
/** Base64 makes this the 5 MB that providers take. */
const MAX_IMAGE_BYTES = 3.75 * 1024 * 1024;

type Range = { first: number; count: number };

export const read = defineTool({
  name: "read",
  description:
    `Read a text file with line numbers, up to ${DEFAULT_LINES} lines at a time, or look at a PNG, JPEG, GIF or WebP ` +
    "image. Paths may be relative to the working directory.",
  input: z.object({
    file_path: plainArgument,
    offset: z.int().min(0).optional().describe("The first line, counting from 1"),
    limit: z.int().min(1).optional().describe("How many lines"),
  }),
  kind: "read",
  afterCrash: "rerun",
  prepare({ file_path: filePath, offset, limit = DEFAULT_LINES }, context) {
    const { project } = context.policy;
    const target = locate(filePath, project);
    return {
      title: `Read ${project.display(target.real)}`,
      access: { type: "read", target },
      locations: [
        { path: project.editorPath(target.real) ?? target.real, line: offset && offset < 2 ** 32 ? offset : undefined },
      ],
      run: () => readFile(target.real, { first: offset || 1, count: limit }, context),
    };
  },
});

async function readFile(path: string, range: Range, { files, signal }: ToolContext): Promise<Outcome> {
  const size = statFile(path)?.size ?? 0;
  const imageType = /\.(png|jpe?g|gif|webp)$/i.exec(path)?.[1];
  if (imageType && size > 0) {
    if (size > MAX_IMAGE_BYTES)
      throw new Failure("too_large", `${path} is over 3.75 MB. Make a smaller copy and read that.`);
    const image = imageBlock(`image/${imageType}`, readFileSync(path, "base64"));
    return { text: `The image ${path}:`, images: image && [image], shown: [] };
  }
  if (size > MAX_FILE_BYTES) {
    const pieces = createReadStream(path, { encoding: "utf8", highWaterMark: 1 << 20, signal: toAbortSignal(signal) });
    return { text: await numbered(pieces, range) };
  }
  const file = await files.open(path, signal);
  if (!file.exists) throw new Failure("not_found", `No file at ${path}. Use glob to find it.`);
  const text = await numbered([plain(file.text)], range);
  files.markSeen(file);
  return {
    text: isInConflict(file) ? `${text}\n[This is the file on disk. The editor holds other text for it.]` : text,
  };
}

/** The lines of `range`, and how to go on if there are more. Reads no further than it must. */
async function numbered(pieces: AsyncIterable<string> | string[], { first, count }: Range): Promise<string> {
  const lines: string[] = [];
  let [number, length, full] = [0, 0, false];
  const splitter = new LineSplitter(MAX_LINE_LENGTH, (line, cut) => {
    if (++number < first || full) return;
    full = lines.length === count || length + line.length > MAX_RESULT_LENGTH;
    if (full) return;
    if (line.includes("\0")) throw new Failure("binary", "This is not a text file.");
    const text = `${number}\t${line.replace(/\r$/, "")}${cut ? "… [line cut]" : ""}`;
    lines.push(text);
    length += text.length + 1;
  });
  for await (const piece of pieces) {
    splitter.push(piece);
    if (full) break;
  }
  splitter.end();
  if (full) lines.push(`[More lines follow. Continue with offset ${first + lines.length}.]`);
  if (lines.length > 0) return lines.join("\n");
  return number === 0 ? "[The file is empty.]" : `[The file has only ${number} lines.]`;
}
