import { join } from "node:path";
import * as z from "zod";
import { cortexHome } from "./home.ts";
import { settingsFile } from "./settings-file.ts";

/** The longest delay that a timer can hold. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** People put numbers in quotes, and write one item for a list of one. */
export const wholeNumber = z.union([z.number(), z.string().transform(Number)]).pipe(z.int().positive());
export function listOrOne<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.preprocess((value) => (Array.isArray(value) ? value : value == null ? [] : [value]), z.array(item));
}
/** One of a few words, in any case and with any space around it. */
export function keyword<const Word extends string>(...words: Word[]): z.ZodType<Word> {
  return z.string().trim().toLowerCase().pipe(z.enum(words));
}

const sections = {
  model: z.object({
    default: z.string().trim().nullish(),
    idleTimeoutMs: wholeNumber.pipe(z.number().max(MAX_TIMER_MS / 4)).default(120_000),
    contextWindow: wholeNumber.nullish(),
  }),
  credentials: z.object({ store: z.enum(["keychain", "file"]).default("keychain") }),
  research: z.object({
    services: listOrOne(z.enum(["searxng", "brave", "tavily", "wikipedia", "stackexchange"])).nullish(),
    searxngUrl: z.string().trim().nullish(),
    braveUrl: z.string().trim().nullish(),
    tavilyUrl: z.string().trim().nullish(),
    wikipediaUrl: z.string().trim().nullish(),
    stackexchangeUrl: z.string().trim().nullish(),
    mcpTools: listOrOne(z.string().regex(/^mcp__.+__./, "expected mcp__SERVER__TOOL")),
    maxMinutes: wholeNumber.default(10),
    maxPages: wholeNumber.default(120),
    maxTokens: wholeNumber.default(200_000),
    pageTimeoutMs: wholeNumber.pipe(z.number().max(MAX_TIMER_MS)).default(20_000),
  }),
  network: z.object({ allowHosts: listOrOne(z.string().trim()) }),
};

/** People write `"model": "NAME"` and `"model.default": "NAME"` for what the manual calls `model.default`. */
function nest(file: unknown): unknown {
  if (typeof file !== "object" || file === null || Array.isArray(file)) return file;
  const nested: Record<string, unknown> = { ...file };
  if (typeof nested.model === "string") nested.model = { default: nested.model };
  for (const name of Object.keys(sections)) {
    const section = nested[name] ?? {};
    if (typeof section !== "object") continue;
    const dotted = Object.entries(file).filter(([key]) => key.startsWith(`${name}.`));
    nested[name] = {
      ...Object.fromEntries(dotted.map(([key, value]) => [key.slice(name.length + 1), value])),
      ...section,
    };
  }
  return nested;
}

const connectionName = z.string().trim().nullish();

/** Keys that are not ours belong to Snowflake's CLI, and are left alone. */
export const settingsSchema = z.preprocess(
  nest,
  z.object({ ...sections, cortexAgentConnectionName: connectionName, sqlConnectionName: connectionName }),
);

export type Settings = z.infer<typeof settingsSchema>;

export const SETTINGS_PATH = join(cortexHome(), "settings.json");

export const readSettings: () => Promise<Settings> = settingsFile(SETTINGS_PATH, settingsSchema);
