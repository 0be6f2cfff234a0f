/** A tool that the editor declared for one session, and runs itself. */

import * as z from "zod";
import type { Signal } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import type { ToolOffer } from "../gateway/protocol.ts";
import type { ImageBlock } from "../store/messages.ts";
import { describeIssues } from "../text/json.ts";
import type { CapturedOutput } from "./captured-output.ts";
import type { Outcome, Tool } from "./tool.ts";

/** An MCP tool result, read leniently. */
const toolResult = z.object({
  content: z
    .array(
      z.looseObject({
        type: z.string(),
        text: z.string().optional(),
        data: z.string().optional(),
        mimeType: z.string().optional(),
        resource: z.looseObject({ text: z.string().optional() }).optional(),
      }),
    )
    .default([]),
  structuredContent: z.unknown().optional(),
  isError: z.boolean().nullish(),
});

export type EditorCall = { toolCallId: string; name: string; input: Record<string, unknown> };

export function editorTool(offer: ToolOffer, call: (request: EditorCall, signal: Signal) => Promise<unknown>): Tool {
  const { name } = offer;
  return {
    offer,
    kind: "other",
    afterCrash: "report",
    prepare: (input, { callId, signal, shell }) => ({
      title: name,
      access: { type: "call" },
      run: async () => outcomeOf(await call({ toolCallId: callId, name, input }, signal), shell.newOutput()),
    }),
  };
}

function outcomeOf(answer: unknown, output: CapturedOutput): Outcome {
  const { data, error } = toolResult.safeParse(answer);
  if (!data) throw new Failure("bad_result", `The editor's answer is not an MCP tool result: ${describeIssues(error)}`);
  const images: ImageBlock[] = [];
  const texts = data.content.flatMap(({ data: base64, ...part }) => {
    if (part.type !== "image" || !base64 || !part.mimeType)
      return part.text ?? part.resource?.text ?? JSON.stringify(part);
    images.push({ type: "image", image: { media_type: part.mimeType, data: base64 } });
    return [];
  });
  output.add(texts.join("\n") || (JSON.stringify(data.structuredContent) ?? "[No text.]"));
  return { text: output.toString(), images, failed: data.isError ?? false };
}
