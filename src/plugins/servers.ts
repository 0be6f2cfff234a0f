/** The MCP servers of the policy, the profile and plugins, and what the policy makes of all servers. */

import * as z from "zod";
import type { Entry, Understood } from "../mcp/definition.ts";
import { entriesIn } from "../mcp/user-files.ts";
import { admitsAddress, admitsServersFrom, type ServerOrigin } from "../permissions/servers.ts";
import { forbidden, type Managed, readManaged } from "../settings/managed.ts";
import { changingFile, checked, type JsonFile } from "../settings/settings-file.ts";
import { type ServerFile, withRoot } from "./extensions.ts";

/** `file` is where a profile's server is defined. */
export type Sourced = Entry & { file?: string };

/** Kept, since entries must stay the same objects until their file changes. */
const readers = new Map<string, () => Promise<Sourced[]>>();

function entriesAt(key: unknown, path: string, understand: (file: JsonFile) => Sourced[]): Promise<Sourced[]> {
  const read = readers.get(JSON.stringify(key)) ?? changingFile(path, understand);
  readers.set(JSON.stringify(key), read);
  return read();
}

/** Fails if the administrator's file is missing or broken, so that no other server can take one of its names. */
export async function enforcedEntries(managed: Managed | undefined): Promise<Entry[]> {
  const path = managed?.files.mcpFile;
  if (!path) return [];
  return entriesAt(path, path, (file) => {
    if (file.text === "") throw forbidden(`takes its MCP servers from ${path}, which is missing or empty`);
    return entriesIn(file, "enforced");
  });
}

export function extensionEntries(place: ServerFile): Promise<Sourced[]> {
  const { origin, path, at, root } = place;
  const rooted = (_: string, value: unknown): unknown => (typeof value === "string" ? withRoot(value, root) : value);
  return entriesAt(place, path, (file) =>
    Object.entries(checked(file, z.looseObject({}).nullish(), at) ?? {}).map(([name, raw]) => ({
      name,
      source: origin,
      file: path,
      raw: JSON.parse(JSON.stringify(raw), rooted),
      placeOf: (field) => file.placeOf([...at, name, ...field]),
    })),
  );
}

/** Why the policy blocks this server, if it does. */
export function blockOf(
  managed: Managed | undefined,
  { source, file }: Sourced,
  { definition, transport }: Understood,
): string | undefined {
  if (!admitsServersFrom(managed, source as ServerOrigin, file))
    return forbidden(`allows no ${source} servers`).message;
  if (admitsAddress(managed, transport === "stdio" ? undefined : definition?.url)) return undefined;
  return forbidden("does not allow this server's address").message;
}

/** For each request to a remote server, since a redirect may lead anywhere. */
export async function checkAddress(url: string | URL): Promise<void> {
  if (!admitsAddress(await readManaged(), String(url)))
    throw forbidden("does not allow the address that this server leads to");
}

export async function checkNotEnforced(name: string): Promise<void> {
  const enforced = await enforcedEntries(await readManaged());
  if (enforced.some((entry) => entry.name === name))
    throw forbidden(`enforces the MCP server ${name}, so it cannot be changed`);
}

/** Of the servers that are reached over ACP. Those of cortex's own proxies are not the editor's. */
export async function admittedOverAcp<T extends { name: string; _meta?: unknown }>(servers: T[]): Promise<T[]> {
  if (servers.length === 0) return servers;
  const managed = await readManaged();
  const taken = (await enforcedEntries(managed)).map(({ name }) => name);
  const admitsEditors = admitsServersFrom(managed, "editor") && admitsAddress(managed, undefined);
  return servers.filter(({ name, _meta }) => !taken.includes(name) && (admitsEditors || _meta));
}
