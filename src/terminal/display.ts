/** Decides when a frame is drawn: at once for a key, and no more often than the eye needs for anything else. */
import { layOut, type Parts } from "./layout.ts";
import { SPIN_MS } from "./render/status.ts";
import type { Screen } from "./screen.tsx";
import { Scrollback } from "./scrollback.ts";
import { heightOf } from "./view.tsx";

const FRAME_MS = 33;
/** A slow frame is followed by a longer rest, so that most of the time is left for keys. */
const REST_FACTOR = 3;

export class Display {
  readonly #screen: Screen;
  readonly #parts: () => Parts;
  #scrollback: Scrollback | undefined;
  #asides: string[] = [];
  #next: { timer: NodeJS.Timeout; atMs: number } | undefined;
  #restUntilMs = 0;
  #isBlank = false;

  constructor(screen: Screen, parts: () => Parts) {
    this.#screen = screen;
    this.#parts = parts;
  }

  /** Keys that came together share a frame. */
  now(): void {
    this.#drawAt(0);
  }

  soon(): void {
    this.#drawAt(this.#restUntilMs);
  }

  print(draw: (width: number) => string[]): void {
    this.#asides = this.#asides.concat(draw(this.#screen.size.columns));
    this.soon();
  }

  /** Fills the window afresh. What has scrolled out of it stays as it is. */
  repaint(): void {
    this.#screen.clear();
    this.#scrollback?.resized();
    this.#isBlank = true;
    this.now();
  }

  /** Prints all that is final, however long that takes. */
  flush(): void {
    while (this.draw());
  }

  /** True if more is waiting to be printed. */
  draw(): boolean {
    if (!this.#screen.isOpen) return false;
    const startedMs = performance.now();
    const parts = this.#parts();
    const { size } = this.#screen;
    const { transcript } = parts.context.client.session;
    const frameWith = layOut(parts, size);
    this.#scrollback ??= new Scrollback(transcript);
    const { printed, live, behind } = this.#scrollback.advance(size, parts.context.panels.isAsking);
    const frame = frameWith(live);
    const refill = Math.max(size.rows - heightOf(frame), printed.length);
    const lines = this.#isBlank ? this.#scrollback.printed({ ...size, rows: refill }) : printed;
    this.#isBlank = false;
    this.#screen.draw(frame, behind ? lines : lines.concat(this.#asides.splice(0)));

    const isLeft = !behind && this.#scrollback.transcript !== transcript;
    if (isLeft) this.#scrollback = undefined;
    const endedMs = performance.now();
    this.#restUntilMs = endedMs + Math.max(FRAME_MS, (endedMs - startedMs) * REST_FACTOR);
    clearTimeout(this.#next?.timer);
    this.#next = undefined;
    if (behind || isLeft) this.now();
    else if (parts.turns.current && !parts.context.panels.current) this.#drawAt(endedMs + SPIN_MS);
    return behind || isLeft;
  }

  #drawAt(atMs: number): void {
    if (this.#next && this.#next.atMs <= atMs) return;
    clearTimeout(this.#next?.timer);
    const draw = (): void => {
      this.#next = undefined;
      this.draw();
    };
    this.#next = { atMs, timer: setTimeout(draw, Math.max(atMs - performance.now(), 0)) };
  }
}
