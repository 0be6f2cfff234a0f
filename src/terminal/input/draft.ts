/** Text that is being typed, with a cursor and the usual line-editing keys. */
import stringWidth from "string-width";
import { plain } from "../render/text.ts";
import type { Key } from "./keys.ts";

const graphemes = new Intl.Segmenter();
/** For one UTF-16 unit, which is most when a control character is spelled out. */
const MAX_CELLS = 6;

/** Each key that deletes, and the key that moves as far. */
const DELETES_TO: Record<string, string> = {
  backspace: "left",
  delete: "right",
  "ctrl+d": "right",
  "ctrl+w": "alt+b",
  "alt+backspace": "alt+b",
  "alt+d": "alt+f",
  "ctrl+u": "home",
  "ctrl+k": "end",
};

export type Point = { x: number; y: number };

export class Draft {
  text = "";
  cursor = 0;
  #killed = "";

  set(text: string): void {
    this.text = text;
    this.cursor = text.length;
  }

  replace(from: number, to: number, text: string): void {
    this.text = this.text.slice(0, from) + text + this.text.slice(to);
    this.cursor = from + text.length;
  }

  insert(text: string): void {
    this.replace(this.cursor, this.cursor, text);
  }

  /** False if the key means nothing here, as Up does on the first line. */
  press({ name, text }: Key): boolean {
    const target = this.#motion(name);
    const reach = this.#motion(DELETES_TO[name] ?? "");
    if (target !== undefined) this.cursor = target;
    else if (reach !== undefined) {
      const [from, to] = [Math.min(reach, this.cursor), Math.max(reach, this.cursor)];
      if (name !== "backspace" && name !== "delete") this.#killed = this.text.slice(from, to);
      this.replace(from, to, "");
    } else if (name === "ctrl+y") this.insert(this.#killed);
    else if (name === "text" || name === "paste") this.insert(text);
    else return false;
    return true;
  }

  /** The text in rows of at most `width` cells, broken after spaces, and the cell of the cursor. */
  layout(width: number): { lines: string[]; cursor: Point } {
    const lines: string[] = [];
    let cursor = { x: 0, y: 0 };
    let offset = 0;
    for (const paragraph of this.text.split("\n")) {
      let [row, x] = ["", 0];
      const put = (source: string): void => {
        const shown = plain(source);
        const size = stringWidth(shown);
        if (x + size >= width && x > 0) {
          lines.push(row);
          [row, x] = ["", 0];
        }
        const before = this.cursor - offset;
        if (before >= 0 && before <= source.length)
          cursor = { x: x + stringWidth(plain(source.slice(0, before))), y: lines.length };
        [row, x, offset] = [row + shown, x + size, offset + source.length];
      };
      for (const word of paragraph.match(/\S+\s?|\s/g) ?? [""]) {
        if (word.length * MAX_CELLS < width || stringWidth(plain(word)) < width) put(word);
        else for (const { segment } of graphemes.segment(word)) put(segment);
      }
      lines.push(row);
      offset++;
    }
    return { lines, cursor };
  }

  #lineStart(at = this.cursor): number {
    return at === 0 ? 0 : this.text.lastIndexOf("\n", at - 1) + 1;
  }

  #lineEnd(at = this.cursor): number {
    const end = this.text.indexOf("\n", at);
    return end < 0 ? this.text.length : end;
  }

  /** The start of the character that holds `at`, which may be several code points. */
  #snap(at: number): number {
    return graphemes.segment(this.text).containing(Math.max(at, 0))?.index ?? this.text.length;
  }

  #sameColumn(lineStart: number): number {
    return this.#snap(Math.min(lineStart + this.cursor - this.#lineStart(), this.#lineEnd(lineStart)));
  }

  #motion(name: string): number | undefined {
    const { text, cursor } = this;
    switch (name) {
      case "left":
      case "ctrl+b":
        return this.#snap(cursor - 1);
      case "right":
      case "ctrl+f":
        return cursor + (graphemes.segment(text).containing(cursor)?.segment.length ?? 0);
      case "alt+b":
      case "alt+left":
      case "ctrl+left":
        return text
          .slice(0, cursor)
          .trimEnd()
          .search(/(?<!\S)\S*$/);
      case "alt+f":
      case "alt+right":
      case "ctrl+right":
        return cursor + (/^\s*\S*/.exec(text.slice(cursor))?.[0].length ?? 0);
      case "home":
      case "ctrl+a":
        return this.#lineStart();
      case "end":
      case "ctrl+e":
        return this.#lineEnd();
      case "up":
        return this.#lineStart() === 0 ? undefined : this.#sameColumn(this.#lineStart(this.#lineStart() - 1));
      case "down":
        return this.#lineEnd() === text.length ? undefined : this.#sameColumn(this.#lineEnd() + 1);
      default:
        return undefined;
    }
  }
}
