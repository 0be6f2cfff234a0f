import type { AvailableCommand } from "@agentclientprotocol/sdk/unstable";
import { fit, hang, oneLine, pad, paint, shortPath, wrap } from "./text.ts";

const KEYS = [
  ["enter", "Send. During a turn, queue"],
  ["ctrl+j", "New line. So do alt+enter, and \\ before enter"],
  ["esc", "Cancel the turn, or close what is open"],
  ["up, down", "Earlier prompts. ctrl+r searches them"],
  ["ctrl+g", "Write the prompt in your editor"],
  ["@ $ /", "Complete a file, a skill or a command; tab takes it"],
  ["!command", "Run it in the shell, and share its output with the agent"],
  ["shift+tab", "Plan mode on or off"],
  ["ctrl+o", "Print the latest turn unfolded: all thinking and output"],
  ["ctrl+c", "Clear the draft; twice, leave"],
];

const NAME_WIDTH = 14;

export function helpLines(commands: AvailableCommand[], width: number): string[] {
  const named = commands.map(({ name, description }) => [`/${oneLine(name)}`, oneLine(description)]);
  const nameWidth = Math.min(NAME_WIDTH, Math.floor(width / 3));
  const row = ([name = "", text = ""]: string[]): string[] => {
    const isLong = name.length > nameWidth;
    const lines = hang(wrap(text, width - nameWidth - 4), `  ${paint.accent(pad(isLong ? "" : name, nameWidth))}  `);
    return isLong ? [`  ${paint.accent(fit(name, width - 2))}`, ...lines] : lines;
  };
  const section = (title: string, rows: string[][]): string[] => [paint.strong(title), ...rows.flatMap(row)];
  return [...section("Commands", named), "", ...section("Keys", KEYS)];
}

export function bannerLines(version: string, cwd: string, width: number): string[] {
  const name = `cortex ${version}`;
  return wrap(
    `${paint.accent.bold("cortex")} ${paint.quiet(`${version}  ${shortPath(cwd, width - name.length - 2)}`)}`,
    width,
  ).concat(paint.quiet(fit("/help lists the commands and keys", width)));
}
