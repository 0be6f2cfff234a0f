/** What a session actor must know after a crash or a sleep, beyond the model's messages. */
import * as z from "zod";
import { onDemand } from "../settings/values.ts";
import { AppendLog, readLog } from "./append-log.ts";
import { pathOf } from "./files.ts";
import { toolResult } from "./messages.ts";

/** A file at the moment the model saw it. The strings are digests of text. */
const sighting = onDemand(() =>
  z.object({
    /** What the model was given: the editor's buffer or the disk. */
    shown: z.string(),
    disk: z.string(),
    buffer: z.string().optional(),
    /** The buffer held changes of the user's that were not on disk. */
    unsaved: z.boolean(),
  }),
);

export type Sighting = z.infer<ReturnType<typeof sighting>>;

/** `output` is what the model has not collected. `isTold`: it knows of the ending. */
const job = onDemand(() =>
  z.object({
    title: z.string(),
    output: z.string(),
    ending: z.string().optional(),
    isTold: z.boolean().optional(),
  }),
);

export type JobRecord = z.infer<ReturnType<typeof job>>;

const intent = onDemand(() =>
  z.discriminatedUnion("type", [
    /** Part of an answer, written before it is shown. The whole message reaches the history later. */
    z.object({ type: z.literal("text"), messageId: z.string(), text: z.string() }),
    /** A tool with side effects is about to run. */
    z.object({ type: z.literal("acting"), callId: z.string() }),
    /** One result of several; they reach the history together. */
    z.object({ type: z.literal("outcome"), result: toolResult() }),
    /** The version of a file that the model has seen. */
    z.object({ type: z.literal("saw"), path: z.string(), sighting: sighting() }),
    /** Tools that a search has loaded, the best first. */
    z.object({ type: z.literal("found"), names: z.array(z.string()) }),
    /** A command has begun or, with `toMs`, ended. */
    z.object({ type: z.literal("ran"), fromMs: z.number(), toMs: z.number().optional() }),
    /** The state of a background job. */
    z.object({ type: z.literal("job"), id: z.string(), job: job() }),
    /** An answer that the user asked to have remembered. */
    z.object({ type: z.literal("choice"), key: z.string(), allowed: z.boolean() }),
  ]),
);

export type Intent = z.infer<ReturnType<typeof intent>>;

export function openIntents(sessionId: string): { records: Intent[]; log: AppendLog<Intent> } {
  const path = pathOf(sessionId, "intents");
  return { records: readLog(path, z.lazy(intent))?.records ?? [], log: new AppendLog(path) };
}
