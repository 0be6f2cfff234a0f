import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { clip, printable } from "../text/display.ts";
import { historyHome } from "./private-store.ts";

const MAX_ENTRY_LENGTH = 8_192;
const MAX_UNWRITTEN_BYTES = 1024 * 1024;

export type Log = { write: (line: string) => void; flushed: () => Promise<void>; close: () => Promise<void> };

/** A file in `<home>/logs`, opened at the first line. A log that cannot be written must not stop the work. */
export function openLog(file = "cortex.log"): Log {
  let opened: Promise<Writable | undefined> | undefined;
  const open = async (): Promise<Writable> => {
    const { createStream } = await import("rotating-file-stream");
    const path = join(historyHome(), "logs");
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return createStream(file, { path, size: "5M", rotate: 3, mode: 0o600 }).on("error", () => {});
  };
  return {
    write(line): void {
      const entry = `${new Date().toISOString()} [${process.pid}] ${printable(clip(line, MAX_ENTRY_LENGTH))}\n`;
      opened ??= open().catch(() => undefined);
      // A program that floods its stderr loses lines here, and costs no memory.
      void opened.then(
        (stream) => stream?.writable && stream.writableLength < MAX_UNWRITTEN_BYTES && stream.write(entry),
      );
    },
    async flushed(): Promise<void> {
      const stream = await opened;
      if (stream?.writable) await new Promise((resolve) => stream.write("", resolve));
    },
    async close(): Promise<void> {
      const stream = await opened;
      if (stream?.writable) await new Promise((resolve) => stream.end(resolve));
    },
  };
}
