import type { ToolCall, ToolCallContent, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { clip } from "../../text/display.ts";
import { unfenced } from "../../text/fence.ts";
import { textOfBlock } from "../transcript.ts";
import { diffLines, diffRows } from "./diff.ts";
import { markdown } from "./markdown.ts";
import { count, fit, fold, hang, oneLine, paint, plain, wrap } from "./text.ts";

const OUTPUT_LINES = 6;
const DIFF_LINES = 16;

const MARKS = {
  pending: paint.quiet("○"),
  in_progress: paint.warning("○"),
  completed: paint.good("✓"),
  failed: paint.bad("✗"),
};

export function more(lines: number, width: number): string[] {
  return lines > 0 ? [paint.quiet(fit(`… ${count(lines, "more line")} (ctrl+o)`, width))] : [];
}

/** All of it, for a reader who must judge the call. Text is shown as it is, since Markdown can hide some. */
export function wholeContent({ content, kind }: ToolCallUpdate, width: number): string[] {
  return (content ?? []).flatMap((item) => {
    if (item.type === "diff") return diffLines(diffRows(item.oldText ?? "", item.newText), width);
    if (item.type !== "content") return [];
    const text = textOfBlock(item.content);
    if (kind === "switch_mode") return markdown(text, width);
    const output = unfenced(text);
    return output === undefined ? wrap(plain(text), width) : fold(plain(output), width);
  });
}

function foldedContent(item: ToolCallContent, call: ToolCall, width: number): string[] {
  const shorten = (line: string): string => clip(line, width * 2);
  if (item.type === "diff") {
    const rows = diffRows(item.oldText ?? "", item.newText);
    const shown = rows.slice(0, DIFF_LINES).map((row) => ({ ...row, text: shorten(row.text) }));
    return [...diffLines(shown, width), ...more(rows.length - DIFF_LINES, width)];
  }
  if (item.type !== "content") return [];
  const text = textOfBlock(item.content);
  const output = unfenced(text);
  if (call.status === "completed" && (call.kind === "read" || call.kind === "search")) return [];
  // What is not a program's output was written to be read, as a plan or a report is.
  if (output === undefined && call.status !== "failed" && call.kind !== "execute") return markdown(text, width);
  const lines = (output ?? text).trimEnd().split("\n");
  const breaks = output === undefined ? wrap : fold;
  const show = (some: string[]): string[] =>
    some.flatMap((line) => breaks(plain(shorten(line.replace(/\r$/, ""))), width)).map((line) => paint.quiet(line));
  const hidden = more(lines.length - OUTPUT_LINES, width);
  // A command's news is at its end.
  return call.kind === "execute"
    ? [...hidden, ...show(lines.slice(-OUTPUT_LINES))]
    : [...show(lines.slice(0, OUTPUT_LINES)), ...hidden];
}

export function toolCallLines(call: ToolCall, width: number, unfolded: boolean): string[] {
  const status = call.status ?? "pending";
  // Such a call only updates the plan, which shows for itself.
  if (call.kind === "think" && status === "completed" && !call.content?.length) return [];
  const title = hang(wrap(paint.strong(oneLine(call.title)), width - 2), `${MARKS[status]} `);
  // A call that waits for approval has its content in the question.
  if (status === "pending") return title;
  // The user who ran a command wants to read its output.
  const body =
    unfolded || (call._meta?.byUser && status !== "in_progress")
      ? wholeContent(call, width - 4)
      : (call.content ?? []).flatMap((item) => foldedContent(item, call, width - 4));
  return [...title, ...body.map((line) => paint.quiet("  │ ") + line)];
}
