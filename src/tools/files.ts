/** Text files as the user has them: in the editor's buffer where that is ahead, else on disk. */

import { createHash } from "node:crypto";
import { accessSync, constants, mkdirSync, readFileSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Signal } from "../actors/cancellation.ts";
import { Failure, unlessMissing } from "../actors/failure.ts";
import type { Sighting } from "../store/intents.ts";
import { type Decoded, decode, UTF8, utf8, withoutBom } from "../text/encoding.ts";
import { plain } from "./line-ends.ts";

/** A larger file can be read in ranges, but not edited. */
export const MAX_FILE_BYTES = 16 * 1024 * 1024;

export type FilesEnvironment = {
  /** The editor's text of a file. Undefined if it offers none. */
  readBuffer: (path: string, signal: Signal) => Promise<string | undefined>;
  /** False if the editor does not take writes to this file. */
  writeBuffer: (path: string, text: string, signal: Signal) => Promise<boolean>;
  lastSighting: (path: string) => Sighting | undefined;
  recordSighting: (path: string, sighting: Sighting) => void;
  commandRanAt: (timeMs: number) => boolean;
  /** Called before a file is changed, with the version that it will have. */
  keepVersion: (file: TextFile, next: string | null) => void;
};

export type TextFile = Decoded & {
  path: string;
  exists: boolean;
  sighting: Sighting;
  /** The editor leaves out the byte order mark when it reads, and so puts it back when it writes. */
  editorKeepsBom: boolean;
};

function digest(text: string): string {
  return createHash("sha1").update(plain(text)).digest("base64");
}

/** Undefined if it is missing. Fails for a folder, pipe or device, since reading one may never end. */
export function statFile(path: string): Stats | undefined {
  const stats = unlessMissing(() => statSync(path));
  if (stats?.isDirectory()) throw new Failure("not_a_file", `${path} is a folder. Use glob to list it.`);
  if (stats && !stats.isFile()) throw new Failure("not_a_file", `${path} is not a regular file.`);
  return stats;
}

async function readDisk(path: string): Promise<{ disk: Decoded; stats: Stats | undefined }> {
  const stats = statFile(path);
  if (!stats) return { disk: utf8(""), stats };
  if (stats.size > MAX_FILE_BYTES) {
    throw new Failure("too_large", `${path} is over ${MAX_FILE_BYTES >> 20} MB, too large to edit. Use a command.`);
  }
  const disk = await decode(readFileSync(path));
  if (!disk) throw new Failure("binary", `${path} is not a text file.`);
  return { disk, stats };
}

/** Tells one state of a file from another. Null where there is no file. */
export function versionOf({ exists, sighting }: TextFile): string | null {
  return exists ? sighting.shown : null;
}

/** The buffer has unsaved changes, and the disk has changed under it. */
export function isInConflict({ sighting }: TextFile): boolean {
  return sighting.unsaved && sighting.shown !== sighting.buffer;
}

export class Files {
  readonly #environment: FilesEnvironment;

  constructor(environment: FilesEnvironment) {
    this.#environment = environment;
  }

  /** `path` is a real path. A file that does not exist opens as empty. */
  async open(path: string, signal: Signal): Promise<TextFile> {
    const { readBuffer, lastSighting, commandRanAt } = this.#environment;
    const { disk, stats } = await readDisk(path);
    // Editors cannot be relied on to decode other encodings, or to write them back.
    const text = disk.encoding === UTF8 ? await readBuffer(path, signal) : undefined;
    const [onDisk, buffer] = [digest(disk.text), text === undefined ? undefined : digest(text)];
    const file = {
      ...disk,
      path,
      exists: Boolean(stats),
      editorKeepsBom: text !== undefined && text === withoutBom(text),
    };
    const sighting = { shown: onDisk, disk: onDisk, buffer, unsaved: false };
    if (text === undefined || buffer === undefined || buffer === onDisk) return { ...file, sighting };

    // The two differ: either the user has typed, or the disk has changed and the editor has not caught up.
    const last = lastSighting(path);
    const sameBuffer = last?.buffer === buffer;
    const isBehind = sameBuffer
      ? last.disk !== onDisk || last.shown !== buffer
      : last?.disk !== onDisk && stats !== undefined && commandRanAt(stats.ctimeMs);
    if (isBehind) return { ...file, sighting: { ...sighting, unsaved: !sameBuffer || last.unsaved } };
    return { ...file, text, exists: true, sighting: { ...sighting, shown: buffer, unsaved: true } };
  }

  /** Notes that the model has been given this version. */
  markSeen({ path, sighting }: TextFile): void {
    this.#environment.recordSighting(path, sighting);
  }

  /** Opens a file to change it. Fails if that would lose content that the model has not seen. */
  async openToChange(path: string, change: "edit" | "replace", signal: Signal): Promise<TextFile> {
    const file = await this.open(path, signal);
    const last = this.#environment.lastSighting(path);
    if (isInConflict(file)) {
      throw new Failure(
        "conflict",
        `${path} changed on disk while the editor holds other text. Ask the user to save or reload it.`,
      );
    }
    if (file.text === "" || last?.shown === file.sighting.shown) return file;
    if (last) throw new Failure("stale", `${path} has changed since you read it. Read it again first.`);
    // An edit quotes the text that it replaces, so it has seen all that it changes.
    if (change === "edit") return file;
    throw new Failure("unseen", `${path} already exists. Read it before you replace it.`);
  }

  remove(file: TextFile): void {
    this.#environment.keepVersion(file, null);
    rmSync(file.path, { force: true });
  }

  /** One write: through the editor if it takes writes, so that the user can review and undo it there. */
  async save(file: TextFile, text: string, signal: Signal): Promise<void> {
    const { path, encoding, sighting } = file;
    const bytes = encodeFor(file, text);
    const stats = statFile(path);
    if (stats) accessSync(path, constants.W_OK);
    else mkdirSync(dirname(path), { recursive: true });

    const shown = digest(text);
    this.#environment.keepVersion(file, shown);
    const forEditor = file.editorKeepsBom ? withoutBom(text) : text;
    const inEditor = encoding === UTF8 && (await this.#environment.writeBuffer(path, forEditor, signal));
    // Replacing a file in one step would cut it off from its other hard links.
    if (!inEditor && stats && stats.nlink > 1) writeFileSync(path, bytes);
    else if (!inEditor) (await import("write-file-atomic")).default.sync(path, bytes);

    const disk = inEditor ? digest((await readDisk(path)).disk.text) : shown;
    const buffer = inEditor ? shown : sighting.buffer;
    this.#environment.recordSighting(path, { shown, disk, buffer, unsaved: disk !== shown });
  }
}

export function encodeFor({ path, encoding, encode }: TextFile, text: string): Buffer {
  const bytes = encode(text);
  if (bytes) return bytes;
  throw new Failure("encoding", `${path} is in ${encoding}, which cannot hold some of the new characters. Use others.`);
}
