/** Which proxies the user has named, on the command line and in `settings.json`. */
import { accessSync, constants, existsSync, readFileSync } from "node:fs";
import { dirname, parse, resolve } from "node:path";
import * as z from "zod";
import { Failure } from "../actors/failure.ts";
import { expandTilde } from "../settings/home.ts";
import { listOrOne, MAX_TIMER_MS, SETTINGS_PATH, wholeNumber } from "../settings/settings.ts";
import { settingsFile } from "../settings/settings-file.ts";

/** From the command line. */
export type ChainOptions = { proxy?: string[]; defaultProxies?: boolean; agent?: string };

const SCRIPT = /^[^-].*\.([mc]?js|py|sh)$/;

const grant = z.enum(["approvals", "mode", "files", "terminal", "host"]);
export type Grant = z.infer<typeof grant>;

const entry = z.preprocess(
  (value) => (typeof value === "string" ? { use: value } : value),
  z.strictObject({
    use: z.string().trim().min(1),
    name: z
      .string()
      .regex(/^[\w-]{1,40}$/, "expected up to 40 letters, digits, _ and -")
      .optional(),
    grants: listOrOne(grant),
    timeoutMs: wholeNumber.pipe(z.number().max(MAX_TIMER_MS)).default(20_000),
  }),
);
type Entry = z.infer<typeof entry>;

const schema = z.object({ proxies: listOrOne(entry), persona: z.string().trim().nullish() });
export type ChainSettings = z.infer<typeof schema>;

export const NO_SETTINGS: ChainSettings = { proxies: [] };
export const readChainSettings: () => Promise<ChainSettings> = settingsFile(SETTINGS_PATH, schema);

/** `argv` is the built-in's name, the module's path, or the program's words. */
export type ProxySpec = Pick<Entry, "grants" | "timeoutMs"> & {
  kind: "built-in" | "module" | "program";
  name: string;
  argv: string[];
  /** Where a program starts. */
  folder: string;
};

/** Splits a command line at spaces, as a shell does. Quotes and backslashes work, and nothing is expanded but `~`. */
export function argvOf(line: string): string[] {
  if (existsSync(expandTilde(line)) && line.includes("/")) return [expandTilde(line)];
  const word = /(?:[^\s"'\\]|\\.|"(?:[^"\\]|\\.)*"|'[^']*')+/gs;
  const words = line.match(word) ?? [];
  if (words.length === 0 || line.replace(word, "").trim())
    throw new Failure(
      "invalid",
      `${JSON.stringify(line)} is not a command line: it is empty, or a quote is not closed.`,
    );
  const unquoted = (_: string, escaped?: string, double?: string, single?: string): string =>
    escaped ?? double?.replace(/\\(["\\$`])/g, "$1") ?? single ?? "";
  const argv = words.map((word) => expandTilde(word).replace(/\\(.)|"((?:[^"\\]|\\.)*)"|'([^']*)'/gs, unquoted));
  return /^\w+=/.test(line.trim()) ? ["env", ...argv] : argv;
}

/** A script that starts with `#!` and may be run is a program, whatever its name. */
function isModule(path: string): boolean {
  if (!/\.m?js$/.test(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return !readFileSync(path, "latin1").startsWith("#!");
  } catch {
    return true;
  }
}

/** After the word that tells most: its script, the built-in that it runs, or else its command. */
function nameOf(argv: string[], builtIns: string[]): string {
  const word = argv.findLast((word) => builtIns.includes(word) || SCRIPT.test(word)) ?? argv[0] ?? "";
  return parse(word)
    .name.replace(/[^\w-]/g, "-")
    .slice(0, 40);
}

/** In the settings, a relative path is relative to that file: never to a project, which could supply its own. */
function specOf({ use, name, grants, timeoutMs }: Entry, folder: string, builtIns: string[]): ProxySpec {
  if (builtIns.includes(use)) return { kind: "built-in", name: use, argv: [use], folder, grants, timeoutMs };
  const whole = resolve(folder, expandTilde(use));
  const words = isModule(whole) && existsSync(whole) ? [whole] : argvOf(use);
  const isPath = (word: string): boolean =>
    /^\.\.?\//.test(word) || (SCRIPT.test(word) && (words.length === 1 || existsSync(resolve(folder, word))));
  const argv = words.map((word) => (isPath(word) ? resolve(folder, word) : word));
  return {
    kind: argv.length === 1 && isModule(argv[0] ?? "") ? "module" : "program",
    name: name ?? nameOf(argv, builtIns),
    argv,
    folder,
    grants,
    timeoutMs,
  };
}

/**
 * From the editor's end: those on the command line, those in the settings, then the built-ins that neither names.
 * One that both name stands where the command line puts it, with the grants of the settings.
 */
export function chainOf(options: ChainOptions, settings: ChainSettings, builtIns: string[]): ProxySpec[] {
  const isSame = (a: ProxySpec) => (b: ProxySpec) => a.argv.join("\0") === b.argv.join("\0");
  const fromText = (use: string): ProxySpec => {
    if (!use.trim())
      throw new Failure("invalid", "--proxy needs a built-in's name, a module's path or a command line.");
    return specOf(entry.parse(use), process.cwd(), builtIns);
  };
  const configured = settings.proxies.map((entry) => specOf(entry, dirname(SETTINGS_PATH), builtIns));
  const given = (options.proxy ?? []).map(fromText).map((spec) => configured.find(isSame(spec)) ?? spec);
  const named = [...given, ...configured.filter((spec) => !given.some(isSame(spec)))];
  const defaults =
    options.defaultProxies === false ? [] : builtIns.filter((name) => !named.some((spec) => spec.name === name));
  const counts = new Map<string, number>();
  return [...named, ...defaults.map(fromText)].map((spec) => {
    const count = (counts.get(spec.name) ?? 0) + 1;
    counts.set(spec.name, count);
    return count === 1 ? spec : { ...spec, name: `${spec.name}-${count}` };
  });
}
