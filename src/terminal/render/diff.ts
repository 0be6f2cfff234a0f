import chalk from "chalk";
import { diffWordsWithSpace, structuredPatch } from "diff";
import { fold, hang, type Paint, paint, plain } from "./text.ts";

/** Finding the shortest diff of two unlike files takes quadratic time. Past this it is shown as a replacement. */
const MAX_EDITS = 1_000;
const MAX_WORD_EDITS = 20;

/** `number` is the line's place in the old text if it was removed, and otherwise in the new. */
export type DiffRow = { sign: "+" | "-" | " " | "⋮"; number?: number; text: string };

const PAINTS: Record<DiffRow["sign"], Paint> = { "+": paint.good, "-": paint.bad, " ": String, "⋮": paint.quiet };

export function diffRows(oldText: string, newText: string): DiffRow[] {
  const patch = structuredPatch("", "", oldText, newText, "", "", { context: 3, maxEditLength: MAX_EDITS });
  if (!patch) return [...everyLine("-", oldText), ...everyLine("+", newText)];
  return patch.hunks.flatMap(({ oldStart, newStart, lines }, index) => {
    const rows = lines.flatMap((line): DiffRow | DiffRow[] => {
      const [sign, text] = [line[0], line.slice(1).replace(/\r$/, "")];
      if (sign === "+") return { sign, number: newStart++, text };
      if (sign === "-") return { sign, number: oldStart++, text };
      if (sign !== " ") return [];
      oldStart++;
      return { sign, number: newStart++, text };
    });
    return index === 0 ? rows : [{ sign: "⋮", text: "" }, ...rows];
  });
}

function everyLine(sign: "+" | "-", whole: string): DiffRow[] {
  const lines = whole === "" ? [] : whole.replace(/\r?\n$/, "").split(/\r?\n/);
  return lines.map((text, index) => ({ sign, number: index + 1, text }));
}

/** The row that this one replaces or is replaced by, where one line alone has changed. */
function counterpart(rows: DiffRow[], at: number): DiffRow | undefined {
  const removed = rows[at]?.sign === "+" ? at - 1 : at;
  const signs = [-1, 0, 1, 2].map((offset) => rows[removed + offset]?.sign ?? " ").join("");
  return /^[^-]-\+[^+]$/.test(signs) ? rows[removed === at ? at + 1 : removed] : undefined;
}

/** Marks the words that `other` lacks, unless those are most of the line. */
function withChangesMarked(text: string, other: string): string {
  const parts = diffWordsWithSpace(other, text, { maxEditLength: MAX_WORD_EDITS })?.filter(({ removed }) => !removed);
  const changed = parts?.reduce((length, { added, value }) => length + (added ? value.length : 0), 0) ?? 0;
  if (!parts || changed > text.trim().length / 2) return text;
  return parts.map(({ added, value }) => (added ? chalk.inverse(value) : value)).join("");
}

export function diffLines(rows: DiffRow[], width: number): string[] {
  const digits = String(rows.reduce((highest, { number = 0 }) => Math.max(highest, number), 0)).length;
  return rows.flatMap(({ sign, number, text }, at) => {
    const other = counterpart(rows, at);
    const marked = other ? withChangesMarked(plain(text), plain(other.text)) : plain(text);
    const lines = fold(marked, width - digits - 3).map((line) => PAINTS[sign](line));
    return hang(lines, `${paint.quiet(String(number ?? "").padStart(digits))} ${PAINTS[sign](sign)} `);
  });
}
