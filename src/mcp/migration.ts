/** Moves the literal `env` and `headers` values of a server out of `mcp.json` and into the vault. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { editJsonFile } from "../settings/edit-file.ts";
import { cortexHome } from "../settings/home.ts";
import { SETTINGS_PATH } from "../settings/settings.ts";
import { readJsonFile } from "../settings/settings-file.ts";
import { bindingOf, type Definition, understand } from "./definition.ts";
import { changeBlob } from "./secrets.ts";
import { entriesIn, type FileEntry, MCP_PATH, readUserEntries } from "./user-files.ts";
import { isReference } from "./variables.ts";

const FIELDS = ["env", "headers"] as const;

type Values = Record<(typeof FIELDS)[number], Record<string, string>>;

function ownEntry(entries: FileEntry[], definition: Definition): FileEntry | undefined {
  const entry = entries.find(({ name }) => name === definition.name);
  const written = entry && understand(entry).definition;
  return written && bindingOf(written) === bindingOf(definition) ? entry : undefined;
}

function literalsOf(entry: FileEntry | undefined): Values {
  const literals = (field: string): Record<string, string> =>
    Object.fromEntries(
      Object.entries(Object(entry?.raw)[field] ?? {}).flatMap(([key, value]) =>
        typeof value === "string" && value !== "" && !isReference(value) ? [[key, value]] : [],
      ),
    );
  return { env: literals("env"), headers: literals("headers") };
}

/** It would no longer find the values, since it does not read our keychain entries. */
async function isSharedWithSnowflakeCli(): Promise<boolean> {
  const traces = ["logs/coco.log", "conversations/.last-session", "cache/credential_cache", "mcp_oauth"];
  if (traces.some((trace) => existsSync(join(cortexHome(), trace)))) return true;
  return Object((await readJsonFile(SETTINGS_PATH)).value).cortexAgentConnectionName !== undefined;
}

/**
 * Gives the names of the values that moved. The file changes only after the vault has read them back.
 * With the user's `consent`, it also takes over values that were stored for this name before its command changed.
 */
export async function migrate(definition: Definition, { consent }: { consent: boolean }): Promise<string[]> {
  const binding = bindingOf(definition);
  const literals = literalsOf(ownEntry(await readUserEntries(), definition));
  const keys = FIELDS.flatMap((field) => Object.keys(literals[field]));
  if (!consent && (keys.length === 0 || (await isSharedWithSnowflakeCli()))) return [];

  const moved = new Set(keys);
  await changeBlob(definition.name, (blob) => {
    const takesOver = consent && !blob[binding];
    const { env, headers } = Object.values(takesOver ? blob : {}).findLast((it) => it.env || it.headers) ?? {};
    for (const key of Object.keys({ ...env, ...headers })) moved.add(key);
    const own = { env, headers, ...blob[binding] };
    const next = { ...own, env: { ...own.env, ...literals.env }, headers: { ...own.headers, ...literals.headers } };
    return moved.size > 0 ? { ...blob, [binding]: next } : undefined;
  });

  await editJsonFile(MCP_PATH, (file) => {
    const entry = ownEntry(entriesIn(file, "user"), definition);
    const now = literalsOf(entry);
    // Only what is still as it was stored: the user may have edited the file meanwhile.
    return FIELDS.flatMap((field) =>
      Object.entries(literals[field]).flatMap(([key, value]) =>
        entry && now[field][key] === value ? { at: [...entry.at, field, key] } : [],
      ),
    );
  });
  return [...moved];
}
