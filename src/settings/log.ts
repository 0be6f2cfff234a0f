import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Writable } from "node:stream";
import { cortexHome } from "../settings/home.ts";
import { clip, printable } from "../text/display.ts";

const MAX_ENTRY_LENGTH = 8_192;

export type Log = { write: (line: string) => void; close: () => Promise<void> };

/** `<home>/logs/cortex.log`, opened at the first line. A log that cannot be written must not stop the work. */
export function openLog(): Log {
  let opened: Promise<Writable | undefined> | undefined;
  const open = async (): Promise<Writable> => {
    const { createStream } = await import("rotating-file-stream");
    const path = join(cortexHome(), "logs");
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return createStream("cortex.log", { path, size: "5M", rotate: 3, mode: 0o600 }).on("error", () => {});
  };
  return {
    write(line): void {
      const entry = `${new Date().toISOString()} [${process.pid}] ${printable(clip(line, MAX_ENTRY_LENGTH))}\n`;
      opened ??= open().catch(() => undefined);
      void opened.then((stream) => stream?.writable && stream.write(entry));
    },
    async close(): Promise<void> {
      const stream = await opened;
      if (stream?.writable) await new Promise((resolve) => stream.end(resolve));
    },
  };
}
