/** The form of a permission rule, in whichever file it stands. */
import * as z from "zod";
import { listOrOne } from "./settings.ts";

/** A server may give its tools any name, and rules match the real one. */
const PATTERN = /^(mcp__[^\s()]+|[\w*?.-]+)\s*(?:\((.*)\))?$/s;

export const rulePatterns = listOrOne(
  z.string().trim().regex(PATTERN, 'expected a tool\'s name or "tool(filter)", such as "bash(git:*)"'),
);

/** `name` or `name(filter)`. A filter that matches everything is the same as none. */
export function splitPattern(pattern: string): { name: string; filter?: string } {
  const [, name = "", filter = ""] = PATTERN.exec(pattern) ?? [];
  return { name, filter: /^\**$/.test(filter.trim()) ? undefined : filter.trim() };
}
