/** The terminal itself: its modes, its keys, and ink. Whatever ends the client, it is left as it was found. */
import { Writable } from "node:stream";
import { isDeepStrictEqual } from "node:util";
import { type Instance, render, useStdout } from "ink";
import type { ReactNode } from "react";
import { type Key, keyDecoder } from "./input/keys.ts";
import { fit, type Size } from "./render/text.ts";
import { type Frame, heightOf, View } from "./view.tsx";

const { stdin, stdout } = process;

const PASTE_MODE = { on: "\x1b[?2004h", off: "\x1b[?2004l" };
/** The window alone. The scrollback is the user's. */
const CLEAR = "\x1b[H\x1b[J";
const NOTHING: Frame = { above: [], below: [] };
/**
 * The terminal as ink sees it: of endless height, and never resized. When ink finds a frame too tall, as it does
 * whenever the window shrinks, it erases the user's scrollback.
 */
const canvas = Object.defineProperties(
  new Writable({
    write(chunk, _, done): void {
      stdout.write(chunk);
      done();
    },
  }),
  { isTTY: { value: true }, rows: { value: Number.POSITIVE_INFINITY }, columns: { get: () => stdout.columns || 80 } },
) as NodeJS.WriteStream;

/** Without a limit on its frames ink draws at once, which lets a keystroke overtake the stream. */
const OPTIONS = { stdout: canvas, maxFps: 0, exitOnCtrlC: false };

export class Screen {
  readonly #keys: (data: Buffer | string) => void;
  #ink: Instance | undefined;
  /** The lines above the box that may yet change. */
  #live: string[] = [];
  /** The rest of the latest frame. */
  #box = NOTHING;
  #printAbove = (_: string): void => {};

  constructor(onKey: (key: Key) => void, onResize: () => void) {
    const decoder = keyDecoder(onKey);
    this.#keys = (data) => decoder.write(data);
    stdout.on("resize", () => this.isOpen && onResize());
    process.on("exit", () => this.close());
  }

  get isOpen(): boolean {
    return this.#ink !== undefined;
  }

  /** The last column stays empty, since terminals differ in how wide some characters are. The cursor needs a row. */
  get size(): Size {
    return { columns: Math.max(canvas.columns - 1, 10), rows: Math.max((stdout.rows || 24) - 1, 3) };
  }

  open(): void {
    stdin.setRawMode(true).on("data", this.#keys).resume();
    stdout.write(PASTE_MODE.on);
    this.#ink = render(<this.Root frame={NOTHING} />, OPTIONS);
  }

  /** `printed` goes above the frame, for good. The terminal gets both in one write. */
  draw(frame: Frame, printed: string[]): void {
    const [before, box] = [this.#box, { ...frame, above: [] }];
    this.#box = box;
    // Whichever part shrinks goes first, so that the two never push a live line out of the window.
    const boxGrows = heightOf(box) > heightOf(before);
    stdout.cork();
    if (boxGrows) this.#drawAbove(printed, frame.above);
    if (!isDeepStrictEqual(box, before)) this.#ink?.rerender(<this.Root frame={box} />);
    if (!boxGrows) this.#drawAbove(printed, frame.above);
    stdout.uncork();
  }

  /**
   * Lines that are laid out already go past ink, which would take each apart cell by cell at every keystroke.
   * Those that the last frame began with stay where they are.
   */
  #drawAbove(printed: string[], live: string[]): void {
    const [before, lines] = [this.#live, printed.concat(live)];
    let kept = 0;
    while (kept < before.length && before[kept] === lines[kept]) kept++;
    const shown = lines.map((line, row) => (row < kept || row < printed.length ? line : fit(line, this.size.columns)));
    this.#live = shown.slice(printed.length);
    const erase = before.length > kept ? `\x1b[${before.length - kept}F\x1b[J` : "";
    const text = shown.slice(kept).reduce((text, line) => `${text}${line}\n`, erase);
    if (text) this.#printAbove(text);
  }

  /** The terminal has wrapped the old frame in its own way, so there is no telling where that now begins. */
  clear(): void {
    this.#ink?.unmount();
    stdout.write(CLEAR);
    this.#live = [];
    this.#box = NOTHING;
    this.#ink = render(<this.Root frame={NOTHING} />, OPTIONS);
  }

  close(): void {
    if (!this.#ink) return;
    this.draw(NOTHING, []);
    this.#ink.unmount();
    this.#ink = undefined;
    stdout.write(PASTE_MODE.off);
    stdin.off("data", this.#keys).pause().setRawMode(false);
  }

  readonly Root = ({ frame }: { frame: Frame }): ReactNode => {
    this.#printAbove = useStdout().write;
    return <View {...frame} />;
  };
}
