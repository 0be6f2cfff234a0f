/** Each change that cortex's tools made to a file, with the text before it, so that it can be taken back. */

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../actors/failure.ts";
import { storing } from "../settings/home.ts";
import { onDemand } from "../settings/values.ts";
import { AppendLog, despiteDisk, readLog } from "./append-log.ts";
import { pathOf } from "./files.ts";

/** `before` and `after` tell versions apart, and are null where there is no file. */
const change = onDemand(() =>
  z.object({
    /** The id of the prompt, or of the rewind, that led to it. */
    cause: z.string(),
    path: z.string(),
    before: z.string().nullable(),
    after: z.string().nullable(),
    /** The name under which the earlier text is kept. */
    kept: z.string().regex(/^\w+$/),
  }),
);

export type FileChange = z.infer<ReturnType<typeof change>>;

const nameOf = (text: string): string => createHash("sha256").update(text).digest("hex");

/** A session's sub-agents write here too, so that a rewind covers their edits. */
export class FileVersions {
  readonly #folder: string;
  readonly #log: AppendLog<FileChange>;

  constructor(sessionId: string) {
    this.#folder = pathOf(sessionId, "versions");
    this.#log = new AppendLog(join(this.#folder, "changes"));
  }

  /** Call this before the file is written. A full disk costs the way back, which a rewind then says, and not the edit. */
  record(facts: Omit<FileChange, "kept">, earlierText: string): void {
    const kept = nameOf(earlierText);
    const path = join(this.#folder, kept);
    despiteDisk(() => {
      this.#log.append({ ...facts, kept });
      if (this.textBefore({ kept }) === undefined)
        storing(path, () => writeFileSync(path, earlierText, { mode: 0o600 }));
    });
  }

  changes(): FileChange[] {
    return readLog(join(this.#folder, "changes"), z.lazy(change))?.records ?? [];
  }

  /** Undefined if it was not kept whole. */
  textBefore({ kept }: Pick<FileChange, "kept">): string | undefined {
    const path = join(this.#folder, kept);
    const text = storing(path, () => unlessMissing(() => readFileSync(path, "utf8")));
    return text !== undefined && nameOf(text) === kept ? text : undefined;
  }

  close(): void {
    this.#log.close();
  }
}
