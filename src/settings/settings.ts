import { join } from "node:path";
import * as z from "zod";
import { cortexHome } from "./home.ts";
import { settingsFile } from "./settings-file.ts";

/** The longest delay that a timer can hold. */
const MAX_TIMER_MS = 2 ** 31 - 1;

const wholeNumber = z.union([z.number(), z.string().transform(Number)]).pipe(z.int().positive());

const model = z.object({
  default: z.string().trim().nullish(),
  idleTimeoutMs: wholeNumber.pipe(z.number().max(MAX_TIMER_MS / 4)).default(120_000),
  contextWindow: wholeNumber.nullish(),
});

/** People write `"model": "NAME"` and `"model.default": "NAME"` for what the manual calls `model.default`. */
function nest(file: unknown): unknown {
  if (typeof file !== "object" || file === null || Array.isArray(file)) return file;
  const { model = {} } = file as { model?: unknown };
  const dotted = Object.entries(file).filter(([key]) => key.startsWith("model."));
  const nested = typeof model === "string" ? { default: model } : model;
  if (typeof nested !== "object") return file;
  return { ...file, model: { ...Object.fromEntries(dotted.map(([key, value]) => [key.slice(6), value])), ...nested } };
}

/** Keys that are not ours belong to Snowflake's CLI, and are left alone. */
const schema = z.preprocess(nest, z.object({ model }));

export type Settings = z.infer<typeof schema>;

export const readSettings: () => Promise<Settings> = settingsFile(join(cortexHome(), "settings.json"), schema);
