/** The place where prompts are typed: a draft, with history, completion and folded pastes. */
import { type Choice, choiceLines, step } from "../panels/choices.ts";
import { count, oneLine, paint, type Size } from "../render/text.ts";
import { type Completion, complete, type Vocabulary } from "./completion.ts";
import { Draft } from "./draft.ts";
import type { History } from "./history.ts";
import type { Key } from "./keys.ts";

/** A longer paste stands in the draft as a label. */
const INLINE_PASTE = { lines: 8, length: 800 };
const PASTE_LABEL = /\[paste \d+: [^\]]+\]/g;
const MENU_ROWS = 8;

export class Composer {
  readonly draft = new Draft();
  readonly #history: History;
  readonly #vocabulary: Vocabulary;
  readonly #submit: (text: string) => void;
  readonly #pastes = new Map<string, string>();
  #completion: Completion | undefined;
  #chosen = 0;
  /** The menu opens for what is typed, and not for what is recalled or was dismissed. */
  #suggesting = false;

  constructor(history: History, vocabulary: Vocabulary, submit: (text: string) => void) {
    this.#history = history;
    this.#vocabulary = vocabulary;
    this.#submit = submit;
  }

  /** The draft as it would be sent. */
  get text(): string {
    return this.draft.text.replace(PASTE_LABEL, (label) => this.#pastes.get(label) ?? label);
  }

  /** What the command in the draft takes, until some of that is typed. */
  get argumentHint(): string {
    const name = /^\/(\S+) $/.exec(this.draft.text)?.[1];
    const input = name ? this.#vocabulary.commands().find((command) => command.name === name)?.input : undefined;
    return oneLine(input?.hint ?? "");
  }

  set(text: string): void {
    this.draft.set(this.#folded(text, 10));
    this.#suggesting = false;
  }

  #refresh(): void {
    this.#completion = this.#suggesting ? complete(this.draft, this.#vocabulary) : undefined;
    this.#chosen = Math.min(this.#chosen, (this.#completion?.suggestions.length ?? 1) - 1);
  }

  /** False if the key means nothing here. */
  press(key: Key): boolean {
    if (key.name !== "text") this.#refresh();
    if (this.#completion && key.name !== "text" && this.#pressInMenu(key, this.#completion)) return true;
    const { draft } = this;
    const continues = key.name === "enter" && draft.text[draft.cursor - 1] === "\\";
    if (continues || key.name === "newline") draft.replace(draft.cursor - (continues ? 1 : 0), draft.cursor, "\n");
    else if (key.name === "enter") this.#send();
    else if (key.name === "paste") draft.insert(this.#folded(key.text, 1));
    else if (!draft.press(key) && key.name !== "tab") return this.#recall(key.name);
    this.#suggesting = ["text", "backspace", "tab"].includes(key.name);
    this.#chosen = 0;
    return true;
  }

  menuLines({ columns, rows }: Size): string[] {
    // The vocabulary may have grown since the last key.
    this.#refresh();
    const choices = this.#completion?.suggestions.map(({ text, detail }): Choice => {
      return [oneLine(text), ...(detail ? [paint.quiet(oneLine(detail))] : [])];
    });
    return choices ? choiceLines(choices, this.#chosen, { columns, rows: Math.min(rows, MENU_ROWS) }) : [];
  }

  #pressInMenu({ name }: Key, { from, suggestions }: Completion): boolean {
    const { draft } = this;
    const moved = step(name, this.#chosen, suggestions.length);
    const { text = "", isHarmless } = suggestions[this.#chosen] ?? {};
    if (moved !== undefined) this.#chosen = moved;
    else if (name === "escape") this.#suggesting = false;
    else if (name === "tab" || name === "enter") {
      const sends = name === "enter" && (isHarmless || draft.text.slice(from, draft.cursor) === text);
      draft.replace(from, draft.cursor, `${text} `);
      if (sends) this.#send();
    } else return false;
    return true;
  }

  #recall(name: string): boolean {
    if (name !== "up" && name !== "down") return false;
    const prompt = this.#history.recall(name === "up" ? 1 : -1, this.text);
    if (prompt !== undefined) this.set(prompt);
    return true;
  }

  #send(): void {
    const text = this.text.trim();
    if (text === "") return;
    this.set("");
    this.#history.add(text);
    this.#submit(text);
  }

  /** `allowance` is how many times the usual length may stay as it is. */
  #folded(text: string, allowance: number): string {
    const lines = text.trimEnd().split("\n").length;
    if (lines <= INLINE_PASTE.lines * allowance && text.length <= INLINE_PASTE.length * allowance) return text;
    const size = lines > 1 ? count(lines, "line") : count(text.length, "character");
    const label = `[paste ${this.#pastes.size + 1}: ${size}]`;
    this.#pastes.set(label, text);
    return label;
  }
}
