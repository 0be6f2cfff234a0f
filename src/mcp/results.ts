/** What servers and editors answer with, read leniently, as text and images. */
import * as z from "zod";
import { Failure } from "../actors/failure.ts";
import type { ImageBlock } from "../store/messages.ts";
import { describeIssues } from "../text/json.ts";

/** Providers refuse a larger one, and with it the whole request. */
const MAX_IMAGE_LENGTH = 5 * 1024 * 1024;

const text = z.string().optional().catch(undefined);
const resource = z.object({ uri: text, mimeType: text, text, blob: text });
const part = z.object({
  type: text,
  name: text,
  description: text,
  data: text,
  ...resource.shape,
  resource: resource.optional(),
});

const result = z.object({
  content: z.array(part).default([]),
  /** Of `resources/read`. */
  contents: z.array(resource).default([]),
  /** Of `prompts/get` and of a request for sampling. */
  messages: z.array(z.object({ content: z.union([z.array(part), part]) })).default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export type Result = { text: string; images: ImageBlock[]; failed: boolean };

export function readResult(answer: unknown): Result {
  const { data, error } = result.safeParse(answer);
  if (!data) throw new Failure("bad_result", `The answer is not an MCP result: ${describeIssues(error)}`);
  const images: ImageBlock[] = [];
  const textOf = (given: z.infer<typeof part>): string | string[] => {
    const { type, name, description, uri, mimeType = "", text, data, blob } = { ...given, ...given.resource };
    const base64 = data ?? blob;
    if (text !== undefined) return text;
    if (base64 === undefined) return `[${[type, name, uri, description].filter(Boolean).join(" ")}]`;
    if (!/^image\/(png|jpeg|gif|webp)$/.test(mimeType) || base64.length > MAX_IMAGE_LENGTH) {
      return `[${Math.round(base64.length * 0.75)} bytes of ${mimeType || "binary data"}${uri ? ` from ${uri}` : ""}, which cannot be shown.]`;
    }
    images.push({ type: "image", image: { media_type: mimeType, data: base64 } });
    return [];
  };
  const texts = [...data.content, ...data.contents, ...data.messages.flatMap(({ content }) => content)].flatMap(textOf);
  // Most servers repeat the structured result as text, or only wrap their text in it.
  const structured = JSON.stringify(data.structuredContent);
  const squeezed = (json: string): string => json.replace(/\s/g, "");
  const isRepeated = (text: string): boolean =>
    squeezed(text) === squeezed(structured) ||
    Object.values(Object(data.structuredContent)).every((value) => value === text);
  if (structured && !texts.some(isRepeated)) texts.push(structured);
  return {
    text: texts.join("\n") || (images.length > 0 ? "[An image.]" : "[No text.]"),
    images,
    failed: data.isError ?? false,
  };
}
