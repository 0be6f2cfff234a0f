import type { Readable, Writable } from "node:stream";
import * as z from "zod";
import { withoutBom } from "../text/encoding.ts";
import { isTooDeep, MAX_NESTING, parseJson } from "../text/json.ts";
import { LineSplitter } from "../text/lines.ts";
import { type Deliver, ERRORS, failure, type Id, isRequest, type Message } from "./json-rpc.ts";

export const MAX_MESSAGE_LENGTH = 64 * 1024 * 1024;

const id = z.union([z.string(), z.number(), z.null()]);
const envelope = z.union([
  z.object({ jsonrpc: z.literal("2.0"), method: z.string(), id: id.optional() }),
  z
    .looseObject({ jsonrpc: z.literal("2.0"), method: z.undefined().optional(), id })
    .refine((it) => "result" in it || "error" in it),
]);

/** The connection to the editor: one JSON-RPC message a line. A bad line gets an error, and the next is read. */
export class EditorPipe {
  /** Resolves when the editor has gone, whichever way. */
  readonly closed: Promise<void>;
  readonly #input: Readable;
  readonly #output: Writable;
  readonly #unanswered = new Set<Id>();
  #onAllAnswered: (() => void) | undefined;
  #drained: Promise<void> | undefined;

  constructor(input: Readable, output: Writable) {
    this.#input = input;
    this.#output = output;
    this.closed = new Promise((resolve) => {
      // After the listener in `listen`, which may still have a last line to deliver.
      input.on("end", () => setImmediate(resolve)).on("error", () => resolve());
      output.on("error", () => resolve());
    });
  }

  listen(deliver: Deliver): void {
    const lines = new LineSplitter(MAX_MESSAGE_LENGTH, (line, cut) => this.#receive(line, cut, deliver));
    this.#input.setEncoding("utf8").on("data", (text: string) => lines.push(text));
    this.#input.on("end", () => lines.end());
  }

  send(message: Message): void {
    this.#write(message);
    if (message.method !== undefined) return;
    this.#unanswered.delete(message.id);
    if (this.#unanswered.size === 0) this.#onAllAnswered?.();
  }

  /** Something to wait for while the editor is behind with its reading. */
  backPressure(): Promise<void> | undefined {
    if (!this.#output.writableNeedDrain) return undefined;
    this.#drained ??= new Promise((resolve) => {
      const done = (): void => {
        this.#output.off("drain", done).off("error", done);
        this.#drained = undefined;
        resolve();
      };
      this.#output.on("drain", done).on("error", done);
    });
    return this.#drained;
  }

  /** Resolves when every request so far has had its response, and that has left the process. */
  async flushed(): Promise<void> {
    if (this.#unanswered.size > 0) {
      await new Promise<void>((resolve) => {
        this.#onAllAnswered = resolve;
      });
    }
    await new Promise((resolve) => this.#output.write("", resolve));
  }

  /** Messages that are ready together leave in one system call. None waits for a later one. */
  #write(message: Message): void {
    if (this.#output.writableCorked === 0) {
      this.#output.cork();
      process.nextTick(() => this.#output.uncork());
    }
    this.#output.write(`${JSON.stringify(message)}\n`);
  }

  #receive(line: string, cut: boolean, deliver: Deliver): void {
    if (line.trim() === "") return;
    const value = cut ? undefined : parseJson(withoutBom(line));
    const refuse = (code: number, message: string): void =>
      this.#write(failure(requestIdIn(value, line, cut), { code, message }));
    if (cut)
      refuse(ERRORS.invalidRequest, `A message may be at most ${MAX_MESSAGE_LENGTH >> 20} MB. Send less at a time.`);
    else if (value === undefined) refuse(ERRORS.parse, "Parse error: each line must be one JSON-RPC message.");
    else if (!envelope.safeParse(value).success) {
      refuse(
        ERRORS.invalidRequest,
        'Invalid request: expected one object with "jsonrpc": "2.0" and a method, result or error.',
      );
    } else if (isTooDeep(value))
      refuse(ERRORS.invalidRequest, `A message may nest at most ${MAX_NESTING} levels deep.`);
    else this.#accept(value as Message, deliver);
  }

  #accept(message: Message, deliver: Deliver): void {
    if (isRequest(message) && this.#unanswered.has(message.id)) {
      const text = `The id ${JSON.stringify(message.id)} belongs to a request that is still open. Use another.`;
      this.#write(failure(null, { code: ERRORS.invalidRequest, message: text }));
      return;
    }
    if (isRequest(message)) this.#unanswered.add(message.id);
    deliver(message);
  }
}

/** The id of a request that cannot be taken, so that its sender does not wait for ever. */
function requestIdIn(value: unknown, line: string, cut: boolean): Id {
  const start = cut && /^[^{]*\{[^{]*?"id"\s*:\s*(\d+|"[^"]*")[^{]*"params"/.exec(line.slice(0, 500));
  if (start) return id.safeParse(parseJson(start[1] ?? "")).data ?? null;
  const request = z.looseObject({ id }).refine((it) => !("result" in it || "error" in it));
  return request.safeParse(value).data?.id ?? null;
}
