import { appendFileSync, closeSync, fdatasync, fstatSync, mkdirSync, openSync, readFileSync, readSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import { Failure, unlessMissing } from "../actors/failure.ts";
import { storing } from "../settings/home.ts";
import { parseJson } from "../text/json.ts";

/** Of every file whose format is ours. */
export const FORMAT_VERSION = 1;

const SYNC_DELAY_MS = 50;
const NEWLINE = 0x0a;
const header = z.strictObject({ version: z.int() });

/** A file of JSON lines that only grows. A record has reached the kernel when `append` returns. */
export class AppendLog<T> {
  readonly #path: string;
  readonly #versioned: boolean;
  #fd: number | undefined;
  #syncTimer: NodeJS.Timeout | undefined;
  #syncing: Promise<unknown> = Promise.resolve();

  /** A `versioned` log starts with a line that gives its format. */
  constructor(path: string, { versioned = true } = {}) {
    this.#path = path;
    this.#versioned = versioned;
  }

  append(...records: T[]): void {
    this.appendAll(records);
  }

  appendAll(records: readonly T[]): void {
    const lines = records.map((record) => `${JSON.stringify(record)}\n`).join("");
    try {
      storing(this.#path, () => appendFileSync(this.#fd ?? this.#open(), lines));
    } catch (error) {
      // Part of a line may have been written. Opening the file again ends that line first.
      this.close();
      throw error;
    }
  }

  /** Resolves when all records so far would survive a power cut, as far as the file system can promise that. */
  sync(): Promise<unknown> {
    clearTimeout(this.#syncTimer);
    this.#syncTimer = undefined;
    if (this.#fd !== undefined)
      this.#syncing = Promise.allSettled([this.#syncing, promisify(fdatasync)(this.#fd)]).then(() => {});
    return this.#syncing;
  }

  /** For when nothing waits for the sync. It then does not compete with an answer that is on its way out. */
  syncSoon(): void {
    this.#syncTimer ??= setTimeout(() => this.sync(), SYNC_DELAY_MS).unref();
  }

  close(): void {
    if (this.#syncTimer) void this.sync();
    const fd = this.#fd;
    this.#fd = undefined;
    if (fd !== undefined) void this.#syncing.then(() => closeSync(fd));
  }

  #open(): number {
    mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    const fd = openSync(this.#path, "a+", 0o600);
    this.#fd = fd;
    const { size } = fstatSync(fd);
    const last = Buffer.of(NEWLINE);
    if (size > 0) readSync(fd, last, 0, 1, size - 1);
    if (last[0] !== NEWLINE) appendFileSync(fd, "\n");
    if (size === 0 && this.#versioned) appendFileSync(fd, `${JSON.stringify({ version: FORMAT_VERSION })}\n`);
    return fd;
  }
}

export type LogContents<T> = { records: T[]; damaged: number };

/** Every good record of a log, and the count of lines that were not. Undefined if there is no such file. */
export function readLog<T>(path: string, schema: z.ZodType<T>): LogContents<T> | undefined {
  const bytes = storing(path, () => unlessMissing(() => readFileSync(path)));
  if (!bytes) return undefined;
  const contents: LogContents<T> = { records: [], damaged: 0 };
  // Line by line, because the whole file may be longer than a string can be.
  for (let start = 0, end = 0; start < bytes.length; start = end + 1) {
    end = bytes.indexOf(NEWLINE, start);
    if (end < 0) end = bytes.length;
    const line = bytes.toString("utf8", start, end).trim();
    const value = parseJson(line);
    const version = start === 0 ? header.safeParse(value).data?.version : undefined;
    if (version !== undefined && version > FORMAT_VERSION) {
      throw new Failure("storage", `${path} was written by a newer cortex (format ${version}). Upgrade to open it.`);
    }
    if (version !== undefined || line === "") continue;
    const record = schema.safeParse(value);
    if (record.success) contents.records.push(record.data);
    else contents.damaged++;
  }
  return contents;
}
