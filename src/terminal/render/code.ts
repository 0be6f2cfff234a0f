import chalk from "chalk";
import { common, createEmphasize } from "emphasize";
import { hasColour } from "./text.ts";

/** Grammars are regular expressions, and some take far too long over minified code. */
const MAX_LENGTH = 20_000;

const SHEET = {
  comment: chalk.dim,
  keyword: chalk.magenta,
  "selector-tag": chalk.magenta,
  string: chalk.green,
  regexp: chalk.green,
  number: chalk.yellow,
  literal: chalk.yellow,
  title: chalk.blue,
  name: chalk.blue,
  section: chalk.blue,
  type: chalk.cyan,
  built_in: chalk.cyan,
  attr: chalk.cyan,
  variable: chalk.cyan,
  meta: chalk.dim,
  addition: chalk.green,
  deletion: chalk.red,
};

let highlighter: ReturnType<typeof createEmphasize> | undefined;

/** Code in a language that is not named, or not known, stays as it is. */
export function highlight(code: string, language = ""): string {
  if (!hasColour || !language || code.length > MAX_LENGTH) return code;
  highlighter ??= createEmphasize(common);
  return highlighter.registered(language) ? highlighter.highlight(language, code, SHEET).value : code;
}
