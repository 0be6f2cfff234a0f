import type { AvailableCommand } from "@agentclientprotocol/sdk/unstable";
import { hang, oneLine, pad, paint, shortPath, wrap } from "./text.ts";

const KEYS = [
  ["enter", "Send. During a turn, queue"],
  ["ctrl+j", "New line. So do alt+enter, and \\ before enter"],
  ["esc", "Cancel the turn, or close what is open"],
  ["up, down", "Earlier prompts"],
  ["@ $ /", "Complete a file, a skill or a command; tab takes it"],
  ["!command", "Run it in the shell, and share its output with the agent"],
  ["shift+tab", "Plan mode on or off"],
  ["ctrl+o", "Print the latest turn unfolded: all thinking and output"],
  ["ctrl+c", "Clear the draft; twice, leave"],
];

const MAX_NAME_WIDTH = 20;

export function helpLines(commands: AvailableCommand[], width: number): string[] {
  const named = commands.map(({ name, description }) => [`/${oneLine(name)}`, oneLine(description)]);
  const longest = Math.max(...[...named, ...KEYS].map(([name = ""]) => name.length));
  const nameWidth = Math.min(longest, MAX_NAME_WIDTH, Math.floor(width / 3));
  const section = (title: string, rows: string[][]): string[] => [
    paint.strong(title),
    ...rows.flatMap(([name = "", text = ""]) =>
      hang(wrap(text, width - nameWidth - 4), `  ${paint.accent(pad(name, nameWidth))}  `),
    ),
  ];
  return [...section("Commands", named), "", ...section("Keys", KEYS)];
}

export function bannerLines(version: string, cwd: string, width: number): string[] {
  const name = `cortex ${version}`;
  return wrap(
    `${paint.accent.bold("cortex")} ${paint.quiet(`${version}  ${shortPath(cwd, width - name.length - 2)}`)}`,
    width,
  );
}
