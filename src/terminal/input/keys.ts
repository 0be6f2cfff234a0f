/** The keyboard. Node's own decoder is used, since ink's knows no paste and takes Backspace for Delete. */
import { emitKeypressEvents, type Interface, type Key as Keypress } from "node:readline";
import { PassThrough } from "node:stream";

/** How long a lone Esc may yet be the start of a sequence. */
const ESCAPE_MS = 30;

/** `name` is as in `ctrl+a`, `alt+enter` or `up`. A character is `text`, and what was pasted is `paste`. */
export type Key = { name: string; text: string };

/** Node calls Enter `return` and Ctrl+J `enter`. The last is Shift+Enter, where a terminal tells it apart. */
const BY_SEQUENCE: Record<string, string> = {
  "\r": "enter",
  "\n": "newline",
  "\x1b\r": "newline",
  "\x1b[13;2u": "newline",
  "\x1b": "escape",
  "\x1b\x1b": "escape",
};

function keyOf({ sequence = "", name, ctrl, meta, shift }: Keypress): Key {
  if (!/\p{Cc}/u.test(sequence)) return { name: "text", text: sequence };
  const modifiers = `${ctrl ? "ctrl+" : ""}${meta ? "alt+" : ""}${shift ? "shift+" : ""}`;
  return { name: BY_SEQUENCE[sequence] ?? modifiers + name, text: "" };
}

/** Gives the stream to write the terminal's input to. */
export function keyDecoder(onKey: (key: Key) => void): PassThrough {
  const input = new PassThrough();
  emitKeypressEvents(input, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
  let pasted: string[] | undefined;
  return input.on("keypress", (_: unknown, keypress: Keypress) => {
    if (keypress.name === "paste-start") pasted = [];
    else if (keypress.name === "paste-end") {
      onKey({ name: "paste", text: (pasted ?? []).join("").replace(/\r\n?/g, "\n") });
      pasted = undefined;
    } else if (pasted) pasted.push(keypress.sequence ?? "");
    else onKey(keyOf(keypress));
  });
}
