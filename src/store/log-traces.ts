/**
 * Logs quote what providers, servers and outside agents say, and that may repeat a conversation. Nothing tells whose
 * words a line holds, so a session that must leave no trace takes every line with it.
 */
import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { unlessMissing } from "../actors/failure.ts";
import { storing } from "../settings/home.ts";
import { historyHome } from "../settings/private-store.ts";

/** With those that were rotated out. Snowflake's CLI keeps a log of its own in the same folder. */
const OUR_LOGS = /^(cortex|mcp-[\w-]*)\.log(\.\d+)?$/;

/** The files stay, since running processes go on appending to them. */
export function emptyLogs(): void {
  const folder = join(historyHome(), "logs");
  storing(folder, () => {
    const names = unlessMissing(() => readdirSync(folder)) ?? [];
    for (const name of names.filter((name) => OUR_LOGS.test(name)))
      unlessMissing(() => truncateSync(join(folder, name)));
  });
}
