/** A terminal, as cortex sees one: a pseudo-terminal, read by the emulator that VS Code uses. */
import unicode11 from "@xterm/addon-unicode11";
import xterm from "@xterm/headless";
import pty from "node-pty";
import { Signal } from "./signal.ts";

export const KEYS = {
  enter: "\r",
  escape: "\x1b",
  tab: "\t",
  shiftTab: "\x1b[Z",
  up: "\x1b[A",
  down: "\x1b[B",
  left: "\x1b[D",
  backspace: "\x7f",
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) - 96),
};

const PATIENCE_MS = 20_000;

export class Terminal {
  readonly process;
  readonly emulator;
  readonly exited;
  readonly changed = new Signal();
  /** Every byte that the program wrote. */
  output = "";
  hasExited = false;

  constructor([file, ...args], { cwd, env, columns = 80, rows = 24 }) {
    this.emulator = new xterm.Terminal({ cols: columns, rows, scrollback: 10_000, allowProposedApi: true });
    this.emulator.loadAddon(new unicode11.Unicode11Addon());
    this.emulator.unicode.activeVersion = "11";
    this.process = pty.spawn(file, args, { cwd, env, name: "xterm-256color", cols: columns, rows });
    this.process.onData((data) => {
      this.output += data;
      this.emulator.write(data, () => this.changed.fire());
    });
    this.exited = new Promise((resolve) => {
      this.process.onExit(({ exitCode }) => {
        this.hasExited = true;
        this.emulator.write("", () => resolve(exitCode));
      });
    });
  }

  /** The scrollback and the window. */
  get text() {
    return this.#linesFrom(0);
  }

  get window() {
    return this.#linesFrom(this.emulator.buffer.active.baseY);
  }

  get cursor() {
    const { cursorX, cursorY, baseY } = this.emulator.buffer.active;
    return { x: cursorX, line: this.emulator.buffer.active.getLine(baseY + cursorY).translateToString(true) };
  }

  type(...keys) {
    this.process.write(keys.join(""));
  }

  enter(text) {
    this.type(text, KEYS.enter);
  }

  paste(text) {
    this.type("\x1b[200~", text, "\x1b[201~");
  }

  resize(columns, rows) {
    this.emulator.resize(columns, rows);
    this.process.resize(columns, rows);
  }

  /** Resolves once the window shows this text, matches this pattern or passes this test. */
  async shows(wanted) {
    const test = typeof wanted === "function" ? wanted : (text) => wanted.test?.(text) ?? text.includes(wanted);
    let timer: NodeJS.Timeout;
    const late = new Promise((_, reject) => {
      timer = setTimeout(() => reject(new Error(`The window never showed ${wanted}:\n${this.window}`)), PATIENCE_MS);
    });
    await Promise.race([this.changed.until(() => test(this.window)), late]).finally(() => clearTimeout(timer));
  }

  /** Resolves once the window shows `wanted`, and no turn is running. */
  async settlesOn(wanted) {
    await this.shows(wanted);
    await this.shows((text) => !/Working|Cancelling/.test(text));
  }

  async close() {
    if (!this.hasExited) this.process.kill("SIGTERM");
    await this.exited;
  }

  #linesFrom(first) {
    const { active } = this.emulator.buffer;
    const lines = Array.from({ length: active.length - first }, (_, at) => active.getLine(first + at));
    return lines
      .map((line) => line.translateToString(true).trimEnd())
      .join("\n")
      .trimEnd();
  }
}
