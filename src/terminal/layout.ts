/** Shares the window's rows out. A frame taller than the window could not be erased. */
import type { Context } from "./context.ts";
import type { Composer } from "./input/composer.ts";
import type { Panel } from "./panels/panel.ts";
import { activityLine, keyLines, queueLines, statusLine } from "./render/status.ts";
import { fit, hang, paint, type Size } from "./render/text.ts";
import type { Turns } from "./turns.ts";
import { type Frame, heightOf, RULES } from "./view.tsx";

const PLACEHOLDER = "Ask anything. / for commands, @ for files, ! for the shell";
const MAX_DRAFT_ROWS = 12;

/** `hint` stands in for the status line. */
export type Parts = { context: Context; composer: Composer; turns: Turns; hint?: string };

function panelFrame(panel: Panel, { columns, rows }: Size): Frame {
  // The rules, the title, the keys, and a line of the transcript with the gap under it.
  const { title, lines, keys, cursor, asks } = panel.view({ columns, rows: Math.max(rows - RULES - 5, 1) });
  const below = keyLines(keys, columns).slice(0, Math.min(2, rows - RULES - 1));
  const shown = [paint.strong(fit(title, columns)), ...lines].slice(0, Math.max(rows - RULES - below.length, 1));
  const box = { lines: shown, cursor: cursor && { ...cursor, y: Math.min(cursor.y + 1, shown.length - 1) } };
  return { above: [""], box: { ...box, colour: asks ? "yellow" : "cyan" }, below };
}

function composerFrame({ context, composer, turns, hint }: Parts, { columns, rows }: Size): Frame {
  const { draft } = composer;
  const { lines, cursor } = draft.layout(columns - 2);
  const room = Math.max(Math.min(MAX_DRAFT_ROWS, Math.floor((rows - RULES) / 2)), 1);
  const first = Math.max(cursor.y - room + 1, 0);
  const ghost = paint.quiet(draft.text ? composer.argumentHint : PLACEHOLDER);
  const text = lines.length === 1 ? [fit(lines[0] + ghost, columns - 2)] : lines;
  const shown = hang(text, paint.accent.bold("❯ ")).slice(first, first + room);
  const menu = composer.menuLines({ columns, rows: rows - RULES - shown.length });
  const status = hint ? paint.warning(fit(hint, columns - 2)) : statusLine(context, columns - 2);
  const activity = turns.current ? [activityLine(turns.current, columns), ...queueLines(turns.queue, columns)] : [];
  return {
    above: ["", ...activity],
    box: {
      lines: shown,
      cursor: { x: cursor.x + 2, y: cursor.y - first },
      colour: draft.text.startsWith("!") ? "magenta" : undefined,
    },
    below: (menu.length > 0 ? menu : [`  ${status}`]).slice(0, rows - RULES - shown.length),
  };
}

/** Gives the function that completes the frame with the transcript's live lines, of which the last are shown. */
export function layOut(parts: Parts, size: Size): (live: string[]) => Frame {
  const { current: panel, hidesQuestion } = parts.context.panels;
  const frame = panel ? panelFrame(panel, size) : composerFrame(parts, size);
  if (hidesQuestion)
    frame.above.push(paint.warning(fit("▲ A question is waiting. Close this to see it", size.columns)));
  const room = size.rows - heightOf({ ...frame, above: [] });
  return (live) => ({ ...frame, above: room > 0 ? [...live, ...frame.above].slice(-room) : [] });
}
