import { type Log, openLog } from "../../settings/log.ts";
import { clip, printable } from "../../text/display.ts";

const LINES_KEPT = 8;
const LINE_LENGTH = 400;
/** A shorter value is no secret, and hiding it would only mangle words. */
const MIN_SECRET_LENGTH = 6;

/** They outlive the actor's incarnations, so that one file has one writer. */
const logs = new Map<string, Log>();

/** One server's stderr and connection events, with its secrets taken out. */
export class ServerLog {
  readonly #file: Log;
  readonly #secrets = new Set<string>();
  readonly #lastLines: string[] = [];

  constructor(name: string) {
    const file = `mcp-${name.replace(/[^\w-]/g, "_").slice(0, 100)}.log`;
    this.#file = logs.get(file) ?? openLog(file);
    logs.set(file, this.#file);
  }

  get lastLines(): string[] {
    return this.#lastLines;
  }

  /** Each word counts alone too, as the token does in `Bearer TOKEN`, and each line of a key. */
  hide(...secrets: (string | undefined)[]): void {
    for (const secret of secrets.flatMap((text) =>
      text ? [text, encodeURIComponent(text.toWellFormed()), ...text.split(/\s+/)] : [],
    )) {
      if (secret.length >= MIN_SECRET_LENGTH && !/^(bearer|basic)$/i.test(secret)) this.#secrets.add(secret);
    }
  }

  scrub(text: string): string {
    const longestFirst = [...this.#secrets].sort((a, b) => b.length - a.length);
    return longestFirst.reduce((rest, secret) => rest.replaceAll(secret, "[secret]"), text);
  }

  event(text: string): void {
    this.#file.write(this.scrub(text));
  }

  output(from: "stdout" | "stderr", line: string): void {
    if (line.trim() === "") return;
    const text = this.scrub(line.trimEnd());
    this.#file.write(`${from}: ${text}`);
    if (this.#lastLines.push(`${from}: ${printable(clip(text, LINE_LENGTH))}`) > LINES_KEPT) this.#lastLines.shift();
  }

  flushed(): Promise<void> {
    return this.#file.flushed();
  }
}
