/** The user's `permissions.json`, and what each of its patterns matches. */
import { basename, isAbsolute, join, resolve } from "node:path";
import * as z from "zod";
import { cortexHome, expandTilde } from "../settings/home.ts";
import { listOrOne } from "../settings/settings.ts";
import { settingsFile } from "../settings/settings-file.ts";
import { amountsTo } from "./command-match.ts";
import { looksGuarded, realPath } from "./paths.ts";
import { fits, literal, wildcards } from "./wildcards.ts";

export const PERMISSIONS_PATH = join(cortexHome(), "permissions.json");

export type Effect = "allow" | "ask" | "deny";

/** `tool` or `tool(filter)`. The filter is a command for `bash`, and a path for the file tools. */
export class Rule {
  readonly effect: Effect;
  readonly pattern: string;
  readonly filter: string | undefined;
  /** Of two rules that match, the one that spells out more decides. */
  readonly specificity: number;
  readonly #tool: RegExp;
  /** A rule that restricts should catch too much rather than too little. */
  readonly #flags: string;
  readonly #pathPatterns = new Map<string, RegExp>();

  constructor(effect: Effect, pattern: string) {
    const [, tool = "", filter = ""] = PATTERN.exec(pattern) ?? [];
    this.effect = effect;
    this.pattern = pattern;
    this.filter = /^\**$/.test(filter.trim()) ? undefined : filter.trim();
    this.#tool = new RegExp(`^${wildcards(tool)}$`, "i");
    this.#flags = effect === "allow" ? "s" : "si";
    const literals = (text = ""): number => text.replace(/:\*$|[*?]/g, "").length;
    this.specificity = literals(this.filter) * 1000 + literals(tool);
  }

  namesTool(...tools: string[]): boolean {
    return tools.some((tool) => this.#tool.test(tool));
  }

  /** `git add:*` and `git add *` both mean those words, then anything or nothing. */
  matchesCommand(command: string[]): boolean {
    const [, words = "", open] = /^(.*?)([: ]\*)?$/s.exec(this.filter ?? "") ?? [];
    if (new RegExp(`^${wildcards(words)}${open ? "( .*)?" : ""}$`, this.#flags).test(command.join(" "))) return true;
    return this.effect !== "allow" && amountsTo(command, words.split(/\s+/), Boolean(open));
  }

  /** Whether its author must have meant this guarded file: `.env` and `*.pem` say so, `src` and `*.json` do not. */
  singlesOut(path: string): boolean {
    const filter = this.filter ?? "";
    const name = basename(filter);
    if (!/[^*?]/.test(name) || !fits(name, basename(path))) return false;
    return (filter.includes("/") && !/[*?]/.test(filter)) || looksGuarded(filter.replaceAll("*", ""));
  }

  /** `example.com` or `domain:example.com`, on any port unless it names one. */
  matchesHost(host: string): boolean {
    const filter = wildcards(this.filter?.replace(/^domain:/, "") ?? "");
    return new RegExp(`^${filter}\\.?(:\\d+)?$`, "i").test(host);
  }

  /** A filter covers the file it names, or all that is in the folder it names. */
  matchesPath(path: string, cwd: string): boolean {
    const pattern = this.#pathPatterns.get(cwd) ?? this.#compilePath(cwd);
    this.#pathPatterns.set(cwd, pattern);
    return pattern.test(path);
  }

  #compilePath(cwd: string): RegExp {
    const filter = expandTilde(this.filter ?? "").replace(/(?<=.)\/\**$/, "");
    // A bare name restricts at any depth, anywhere. What it allows is inside the working directory only.
    const floats = filter.startsWith("*") || !this.filter?.includes("/");
    if (floats && !isAbsolute(filter)) {
      const base = this.effect === "allow" ? literal(cwd) : "";
      return new RegExp(`^${base}/(.*/)?${wildcards(filter)}(/.*)?$`, this.#flags);
    }
    const [, fixed = "", rest = ""] = /^([^*?]*)(?:$|(?<=\/|^)(.*))/s.exec(filter) ?? [];
    const base = literal(realPath(resolve(cwd, fixed)).replace(/\/$/, ""));
    return new RegExp(`^${base}${rest && `/${wildcards(rest)}`}(/.*)?$`, this.#flags);
  }
}

const PATTERN = /^([\w*?.-]+)\s*(?:\((.*)\))?$/s;

const pattern = z.string().trim().regex(PATTERN, 'expected a tool\'s name or "tool(filter)", such as "bash(git:*)"');
const patterns = listOrOne(pattern);

const EFFECTS = ["allow", "ask", "deny"] as const;

/** A rule must not be lost to the way it was written: `Deny` counts, as does a list inside `permissions`. */
const schema = z.record(z.string(), z.unknown()).transform((file, context): Rule[] => {
  return listsIn(file).flatMap(({ effect, path, value }) => {
    const parsed = patterns.safeParse(value);
    for (const issue of parsed.error?.issues ?? [])
      context.addIssue({ code: "custom", message: issue.message, path: [...path, ...issue.path] });
    return parsed.data?.map((text) => new Rule(effect, text)) ?? [];
  });
});

/** Other keys belong to Snowflake's CLI. */
function listsIn(section: unknown, at: string[] = []): { effect: Effect; path: string[]; value: unknown }[] {
  return Object.entries(section ?? {}).flatMap(([key, value]) => {
    const [name, path] = [key.trim().toLowerCase(), [...at, key]];
    if (name === "permissions") return listsIn(value, path);
    return EFFECTS.filter((effect) => effect === name).map((effect) => ({ effect, path, value }));
  });
}

export const readRules: () => Promise<Rule[]> = settingsFile(PERMISSIONS_PATH, schema);
