/** Hooks as settings files, profiles and plugins declare them. */

import * as z from "zod";
import { attempt } from "../settings/attempt.ts";
import { checked, type JsonFile, type JsonPath } from "../settings/settings-file.ts";
import { flag, listOrOne, MAX_TIMER_MS, onDemand } from "../settings/values.ts";
import type { Hook } from "./extensions.ts";

const groups = onDemand(() => {
  const hook = z
    .object({
      type: z.preprocess((type) => type || "command", z.string().trim().toLowerCase()),
      command: z.string().optional(),
      timeout: z.preprocess((seconds) => seconds ?? 60, z.coerce.number().positive()),
      enabled: flag().default(true),
    })
    .refine(({ type, command }) => type !== "command" || command, "expected a command");

  const matcher = z
    .string()
    .nullish()
    .transform((text) => (!text?.trim() || text.trim() === "*" ? ".*" : text.trim()))
    .refine((text) => attempt(() => new RegExp(text)), "expected a regular expression");

  /** A hook may stand in its event's list by itself, without a group around it. */
  const group = z.preprocess(
    (value) => (value instanceof Object && !("hooks" in value) ? { ...value, hooks: [value] } : value),
    z.object({ matcher, hooks: listOrOne(hook) }),
  );
  return listOrOne(group);
});

/** `at` leads to the map from events to groups, or to an object that has that map as `hooks`. */
export function hooksIn(file: JsonFile, source: string, at: JsonPath, notices: string[]): Hook[] {
  const section = checked(file, z.looseObject({}).nullish(), at) ?? {};
  if ("hooks" in section) return hooksIn(file, source, [...at, "hooks"], notices);
  return Object.keys(section)
    .filter((event) => typeof section[event] === "object")
    .flatMap((event) =>
      checked(file, groups(), [...at, event]).flatMap(({ matcher, hooks }) =>
        hooks.flatMap(({ type, command = "", timeout, enabled }): Hook[] => {
          if (!enabled) return [];
          if (type === "command")
            return [{ event, matcher, command, source, timeoutMs: Math.min(timeout * 1000, MAX_TIMER_MS) }];
          notices.push(
            `A ${event} hook in ${source} does not run: it is of the type "${type}", and cortex runs only commands.`,
          );
          return [];
        }),
      ),
    );
}
