/** Markdown as styled lines. */
import chalk from "chalk";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import stringWidth from "string-width";
import { highlight } from "./code.ts";
import { fold, hang, hasColour, pad, paint, plain, wrap } from "./text.ts";

/** Nesting stops indenting here, and a table with narrower columns becomes a list. */
const MIN_WIDTH = 8;

export function markdown(source: string, width: number): string[] {
  try {
    return blocks(Lexer.lex(source), width);
  } catch (error) {
    // Nested too deeply for the parser's stack.
    if (!(error instanceof RangeError)) throw error;
    return fold(plain(source), width);
  }
}

function blocks(tokens: Token[], width: number, { tight } = { tight: false }): string[] {
  return tokens
    .map((token) => block(token as MarkedToken, width))
    .filter((lines) => lines.length > 0)
    .flatMap((lines, index) => (index === 0 || tight ? lines : ["", ...lines]));
}

function block(token: MarkedToken, width: number): string[] {
  if (width < MIN_WIDTH && (token.type === "list" || token.type === "blockquote")) return fold(plain(token.raw), width);
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return wrap((token.depth <= 2 ? paint.accent.bold : paint.strong)(inline(token.tokens)), width);
    case "code":
      return hang(
        fold(highlight(plain(token.text.trimEnd()), /^[\w+#-]*/.exec(token.lang ?? "")?.[0]), width - 2),
        "  ",
      );
    case "blockquote":
      return blocks(token.tokens, width - 2).map((line) => paint.quiet("│ ") + line);
    case "list":
      return list(token, width);
    case "table":
      return table(token, width);
    case "hr":
      return [paint.quiet("─".repeat(Math.min(width, 40)))];
    case "paragraph":
      return wrap(inline(token.tokens), width);
    case "text":
      return wrap(inline([token]), width);
    default:
      return wrap(plain(token.raw.trimEnd()), width);
  }
}

function list({ items, ordered, start, loose }: Tokens.List, width: number): string[] {
  return items.flatMap(({ tokens, task, checked }, index) => {
    const marker = `${ordered ? `${Number(start) + index}.` : "-"} ${task ? (checked ? "[x] " : "[ ] ") : ""}`;
    const body = blocks(tokens, width - marker.length, { tight: !loose });
    return [...(loose && index > 0 ? [""] : []), ...hang(body.length > 0 ? body : [""], paint.quiet(marker))];
  });
}

function table({ header, rows, align }: Tokens.Table, width: number): string[] {
  const heads = header.map((cell) => paint.strong(inline(cell.tokens)));
  const body = rows.map((row) => row.map((cell) => inline(cell.tokens)));
  const widths = heads.map((head, at) => Math.max(1, ...[head, ...body.map((row) => row[at] ?? "")].map(widthOf)));
  const room = width - 2 * (widths.length - 1);
  for (let excess = widths.reduce((sum, one) => sum + one) - room; excess > 0; excess--) {
    const widest = Math.max(...widths);
    if (widest <= MIN_WIDTH) {
      const record = (row: string[]): string[] => row.flatMap((cell, at) => wrap(`${heads[at]}: ${cell}`, width));
      return body.flatMap((row) => ["", ...record(row)]).slice(1);
    }
    widths[widths.indexOf(widest)] = widest - 1;
  }
  const place = (text: string, at: number): string => {
    const size = widths[at] ?? 0;
    return align[at] === "right" ? " ".repeat(Math.max(0, size - widthOf(text))) + text : pad(text, size);
  };
  const linesOf = (row: string[]): string[] => {
    const cells = row.map((cell, at) => wrap(cell, widths[at] ?? 0));
    return Array.from({ length: Math.max(...cells.map((cell) => cell.length)) }, (_, line) =>
      cells.map((cell, at) => place(cell[line] ?? "", at)).join("  "),
    ).map((line) => line.trimEnd());
  };
  return [...linesOf(heads), paint.quiet(widths.map((size) => "─".repeat(size)).join("  ")), ...body.flatMap(linesOf)];
}

function widthOf(text: string): number {
  return stringWidth(text);
}

function inline(tokens: Token[]): string {
  return tokens.map((token) => span(token as MarkedToken)).join("");
}

function span(token: MarkedToken): string {
  switch (token.type) {
    case "strong":
      return paint.strong(inline(token.tokens));
    case "em":
      return chalk.italic(inline(token.tokens));
    case "del":
      return hasColour ? chalk.strikethrough(inline(token.tokens)) : plain(token.raw);
    case "codespan":
      return hasColour ? paint.accent(plain(token.text)) : plain(token.raw);
    case "br":
      return "\n";
    case "checkbox":
      return "";
    case "link":
    case "image": {
      // The address is shown, so that a link cannot claim to lead elsewhere, unless the label already names the file.
      const label = token.text === token.href ? "" : inline(token.tokens);
      const file = /^file:.*\/([^/#]+)/.exec(token.href)?.[1];
      if (label && file && token.text.replaceAll("\\", "").includes(file)) return chalk.underline(label);
      return label ? `${chalk.underline(label)} ${paint.quiet(`(${plain(token.href)})`)}` : plain(token.href);
    }
    case "text":
      return token.tokens ? inline(token.tokens) : plain(token.text);
    case "escape":
      return plain(token.text);
    default:
      return plain(token.raw);
  }
}
