/** The recorder's log of all that the editor was shown. */
import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { AppendLog, type LogContents, readLog } from "./append-log.ts";
import { pathOf } from "./files.ts";

/** Any agent may be behind the recorder, so an update is kept whole and only its kind is checked. */
export const anyUpdate = z.custom<SessionUpdate>(
  (value) => typeof (value as SessionUpdate)?.sessionUpdate === "string",
);
export const anyBlock = z.custom<ContentBlock>((value) => {
  const block = value as ContentBlock | null;
  return typeof (block?.type === "text" ? block.text : block?.type) === "string";
}, "expected a content block");

const entry = z.discriminatedUnion("type", [
  /** Written when a prompt arrives, which may be while an earlier turn still runs. */
  z.object({
    type: z.literal("prompt"),
    turnId: z.string(),
    origin: z.enum(["user", "proxy"]),
    prompt: z.array(anyBlock),
  }),
  z.object({ type: z.literal("update"), update: anyUpdate }),
  /** `outcome` is the stop reason, `error`, `refused` for a malformed prompt, or `cut` if cortex was killed. */
  z.object({ type: z.literal("end"), turnId: z.string(), outcome: z.string() }),
]);

export type Entry = z.infer<typeof entry>;

export function transcriptLog(sessionId: string): AppendLog<Entry> {
  return new AppendLog(pathOf(sessionId, "transcript"));
}

export function readTranscript(sessionId: string): LogContents<Entry> | undefined {
  return readLog(pathOf(sessionId, "transcript"), entry);
}
