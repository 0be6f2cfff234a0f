/** The `cortex mcp` commands that change files and the vault. */
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { Failure, isFailure } from "../actors/failure.ts";
import { HOW_TO_KEEP_SECRETS } from "../credentials/vault.ts";
import { checkNotEnforced } from "../mcp/admission.ts";
import { bindingOf, type Definition, understand } from "../mcp/definition.ts";
import { migrate as moveToVault } from "../mcp/migration.ts";
import { changeBlob, forgetServer, logOut } from "../mcp/secrets.ts";
import { findServer, listServers } from "../mcp/sources.ts";
import { entriesIn, MCP_PATH, readDisabled, setDisabled } from "../mcp/user-files.ts";
import { isReference } from "../mcp/variables.ts";
import { editJsonFile } from "../settings/edit-file.ts";
import { type Addition, readAddition } from "./mcp-add-words.ts";
import { say } from "./say.ts";

type Pairs = Record<string, string>;

export async function add(words: string[]): Promise<void> {
  const addition = readAddition(words);
  const { name } = addition;
  await checkNotEnforced(name);
  const raw = entryOf(addition);
  const { definition, problem } = understand({ name, source: "user", raw, placeOf: () => name });
  if (!definition) throw new Failure("invalid", problem);
  const field = definition.transport === "stdio" ? "env" : "headers";
  const advice: string[] = [];

  await editJsonFile(MCP_PATH, async (file) => {
    if (entriesIn(file, "user").some((entry) => entry.name === name)) {
      throw new Failure(
        "invalid",
        `There is already a server "${name}". Choose another name, or run: cortex mcp remove ${name}`,
      );
    }
    const values = await withoutSecrets(definition, field, addition[field], advice);
    const value = { type: definition.transport, ...raw, [field]: Object.keys(values).length > 0 ? values : undefined };
    const { mcpServers, servers } = Object(file.value);
    if (mcpServers === null) return [{ at: ["mcpServers"], value: { [name]: value } }];
    return [{ at: [servers && !mcpServers ? "servers" : "mcpServers", name], value }];
  });
  say(`Added the ${definition.transport} server ${name} to ${MCP_PATH}. To try it, run: cortex mcp start`, ...advice);
}

function entryOf({ target, args, transport, timeout, env, headers }: Addition): object {
  const isRemote = /^(https?:\/\/|\$\{?\w*URL)/i.test(target) || (transport !== undefined && transport !== "stdio");
  const refuse = (text: string): never => {
    throw new Failure("invalid", text);
  };
  if (isRemote && transport === "stdio")
    refuse("That is an address, and a stdio server needs a command. Use -t http or -t sse.");
  if (isRemote && Object.keys(env).length > 0)
    refuse('-e is only for stdio servers. Give an http or sse server a header: -H "Name: value".');
  if (!isRemote && Object.keys(headers).length > 0)
    refuse(
      "-H is only for http and sse servers. Give a stdio server a variable: -e KEY=value. If the flag is the server's own, put -- before its command.",
    );
  if (isRemote && args.length > 0) refuse("An http or sse server takes no arguments after its address.");
  if (isRemote) return { ...(transport && { type: transport }), url: target, headers, timeout };
  // A server runs in each session's own folder, where a path relative to this one means nothing.
  const anchored = (word: string): string =>
    /^\.\.?\/|^[\w-][^:]*\.(py|[cm]?[jt]s|sh|jar)$/.test(word) && existsSync(word) ? resolve(word) : word;
  return { command: anchored(target), args: args.map(anchored), env, timeout };
}

/** What the file may hold: literal values go to the vault or, failing that, become references. */
async function withoutSecrets(
  definition: Definition,
  field: "env" | "headers",
  given: Pairs,
  advice: string[],
): Promise<Pairs> {
  const { name } = definition;
  const secrets = Object.entries(given).filter(([, value]) => value !== "" && !isReference(value));
  if (secrets.length === 0) return given;
  const keys = secrets.map(([key]) => key);
  try {
    await changeBlob(name, (blob) => ({
      ...blob,
      [bindingOf(definition)]: { [field]: Object.fromEntries(secrets), setAtMs: Date.now() },
    }));
    advice.push(`Stored outside that file: ${keys.join(", ")}.`);
    return Object.fromEntries(Object.entries(given).filter(([key]) => !keys.includes(key)));
  } catch (error) {
    if (!isFailure(error, "keychain")) throw error;
    const variableFor = (key: string): string =>
      (field === "env" ? key : `${name}_${key}`.toUpperCase()).replace(/\W|^(?=\d)/g, "_");
    const variables = keys.map(variableFor).join(", ");
    advice.push(
      `${error.message} No secret was written: export ${variables} where cortex starts, with the value that you gave.`,
      HOW_TO_KEEP_SECRETS,
    );
    return { ...given, ...Object.fromEntries(keys.map((key) => [key, `\${${variableFor(key)}}`])) };
  }
}

export async function remove(name: string): Promise<void> {
  await checkNotEnforced(name);
  const { source } = findServer(await listServers(), name);
  if (source !== "user")
    throw new Failure("invalid", `${name} comes from ${source}, not from ${MCP_PATH}, so it cannot be removed here.`);
  // First, so that a locked keychain leaves the entry by which this can be tried again.
  const hadSecrets = await forgetServer(name).catch((error) => {
    throw isFailure(error, "keychain")
      ? new Failure(
          "keychain",
          `${error.message} Nothing was removed. Unlock it and try again, or take the entry out of ${MCP_PATH}.`,
        )
      : error;
  });
  await editJsonFile(MCP_PATH, (file) =>
    entriesIn(file, "user").flatMap((entry) => (entry.name === name ? { at: entry.at } : [])),
  );
  await setDisabled(name, false);
  say(`Removed ${name}${hadSecrets ? " and its stored credentials" : ""}.`);
}

export const enable = (name: string): Promise<void> => switchServer(name, false);
export const disable = (name: string): Promise<void> => switchServer(name, true);

async function switchServer(name: string, disabled: boolean): Promise<void> {
  await checkNotEnforced(name);
  // One that only an editor defines can have been disabled from there.
  const listing = await listServers();
  if (disabled || !(await readDisabled())(name)) findServer(listing, name);
  await setDisabled(name, disabled);
  say(`${disabled ? "Disabled" : "Enabled"} ${name}.`);
}

async function definitionOf(name: string): Promise<Definition> {
  const { definition, problem } = findServer(await listServers(), name);
  if (!definition) throw new Failure("invalid", problem);
  return definition;
}

export async function logout(name: string): Promise<void> {
  say((await logOut(await definitionOf(name))) ? `Logged out of ${name}.` : `There was no login for ${name}.`);
}

export async function migrate(name: string): Promise<void> {
  const moved = await moveToVault(await definitionOf(name), { consent: true }).catch((error) => {
    throw isFailure(error, "keychain")
      ? new Failure("keychain", `${error.message} Nothing was changed. ${HOW_TO_KEEP_SECRETS}`)
      : error;
  });
  say(
    moved.length > 0
      ? `Stored for ${name}, outside mcp.json: ${moved.join(", ")}.`
      : `${name} has no literal values to move.`,
  );
}
