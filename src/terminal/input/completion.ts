/** What the word before the cursor could become: a `/command`, a `$skill` or an `@file`. */
import type { AvailableCommand } from "@agentclientprotocol/sdk/unstable";
import { go } from "fuzzysort";
import { cortexMeta } from "../meta.ts";
import type { ProjectFiles } from "../project-files.ts";
import type { Draft } from "./draft.ts";

const MAX_SUGGESTIONS = 50;

/** `isHarmless`: Enter may run it though it was only guessed at. So are the client's own commands, and no others. */
export type Suggestion = { text: string; detail: string; isHarmless?: boolean };
/** The suggestions replace the text from `from` up to the cursor. */
export type Completion = { from: number; suggestions: Suggestion[] };
export type Vocabulary = { commands: () => AvailableCommand[]; files: Pick<ProjectFiles, "matching"> };

function isSkill(command: AvailableCommand): boolean {
  return cortexMeta(command).skill === true;
}

function named(sigil: string, typed: string, commands: AvailableCommand[]): Suggestion[] {
  const found = typed ? go(typed, commands, { key: "name", limit: MAX_SUGGESTIONS }).map(({ obj }) => obj) : commands;
  return found.map((it) => ({ text: sigil + it.name, detail: it.description, isHarmless: "run" in it }));
}

export function complete({ text, cursor }: Draft, { commands, files }: Vocabulary): Completion | undefined {
  const [word, sigil, typed = ""] = /(?<!\S)([/$@])(\S*)$/.exec(text.slice(0, cursor)) ?? [];
  if (!word || text.startsWith("!")) return undefined;
  const from = cursor - word.length;
  const mention = (path: string): Suggestion => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}`, detail: "" });
  const suggestions =
    sigil === "@"
      ? files.matching(typed, MAX_SUGGESTIONS).map(mention)
      : named(sigil ?? "", typed, sigil === "$" ? commands().filter(isSkill) : from === 0 ? commands() : []);
  return suggestions.length > 0 ? { from, suggestions } : undefined;
}
