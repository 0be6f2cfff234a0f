/** One server's entry, as people write it, made into what is needed to connect. */
import { createHash } from "node:crypto";
import * as z from "zod";
import { expandTilde } from "../settings/home.ts";
import { listOrOne, MAX_TIMER_MS, wholeNumber } from "../settings/settings.ts";
import type { JsonPath } from "../settings/settings-file.ts";
import { describeIssues, isTooDeep } from "../text/json.ts";
import { expand } from "./variables.ts";

export type Transport = "stdio" | "http" | "sse";

/** `placeOf` says where a field of it was written, for error messages. A `flaw` is one that `raw` cannot show. */
export type Entry = { name: string; source: string; raw: unknown; flaw?: string; placeOf: (field: JsonPath) => string };

export const TRANSPORTS: Record<string, Transport> = {
  stdio: "stdio",
  local: "stdio",
  http: "http",
  streamablehttp: "http",
  remote: "http",
  sse: "sse",
};

const scalar = z.union([z.string(), z.number(), z.boolean()], "expected text").transform(String);
const pairs = z.preprocess(
  // ACP lists them as names and values.
  (value) => (Array.isArray(value) ? Object.fromEntries(value.map((it) => [it?.name, it?.value])) : (value ?? {})),
  z.record(z.string(), scalar),
);
const optional = <T>(schema: z.ZodType<T>): z.ZodType<T | undefined> =>
  z.preprocess((value) => (value === null || value === "" ? undefined : value), schema.optional());

export const serverFields = z.object({
  type: optional(z.string()),
  command: optional(z.string().trim()),
  args: listOrOne(scalar),
  cwd: optional(z.string()),
  url: optional(z.string().trim()),
  env: pairs,
  headers: pairs,
  timeout: optional(wholeNumber.pipe(z.number().max(MAX_TIMER_MS))),
  protocolVersion: optional(z.string()),
  oauth: optional(
    z.object({
      client_id: optional(scalar),
      client_secret: optional(z.string()),
      client_name: optional(z.string()),
      redirect_port: optional(wholeNumber.pipe(z.number().max(65_535))),
      scope: optional(z.union([z.string(), z.array(z.string()).transform((scopes) => scopes.join(" "))])),
      authorization_server_url: optional(z.url({ protocol: /^https?$/ })),
    }),
  ),
});

export type Definition = Omit<z.infer<typeof serverFields>, "type"> & {
  name: string;
  transport: Transport;
  /** Stands for the program or address. A credential is stored under it, and so reaches no other of the same name. */
  binding: string;
  /** Variables that its entry names and the environment lacks. */
  unset: string[];
  /** What it took from the environment, to keep out of logs and errors. */
  fromEnvironment: string[];
};

export type Understood = { transport: Transport; warnings: string[] } & (
  | { definition: Definition; problem?: undefined }
  | { definition?: undefined; problem: string }
);

export function digest(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 24);
}

export function unsetNote(unset: string[]): string {
  return unset.length === 0 ? "" : ` Not set in cortex's environment: ${unset.join(", ")}.`;
}

export function understand({ name, source, raw, flaw, placeOf }: Entry): Understood {
  const written = (raw ?? {}) as { url?: unknown; command?: unknown; args?: unknown };
  // An editor has expanded what it meant to, and a dollar sign that is left is part of the value.
  const isFinal = source === "editor" || isTooDeep(raw);
  const { value, unset, values } = isFinal ? { value: raw, unset: [], values: [] } : expand(raw);
  const unusable = (problem: string): Understood => ({
    transport: written.url ? "http" : "stdio",
    warnings: [],
    problem,
  });
  const refuse = (field: JsonPath, problem: string): Understood =>
    unusable(`${placeOf(field)}: ${problem}.${unsetNote(unset)}`);

  if (flaw) return unusable(flaw);
  const { data, error } = serverFields.safeParse(value);
  if (error) return refuse(error.issues[0]?.path as JsonPath, describeIssues(error));
  const { type, command, url, ...rest } = data;
  if (!command && !url) return refuse([], 'a server needs a "command" or a "url"');
  const key = type?.toLowerCase().replace(/[^a-z]/g, "") ?? "";
  const stated = Object.hasOwn(TRANSPORTS, key) ? TRANSPORTS[key] : undefined;
  const inferred = command ? "stdio" : /\/sse\/?(\?|$)/.test(url ?? "") ? "sse" : "http";
  const transport = stated && (stated === "stdio" ? command : url) ? stated : inferred;
  const warnings =
    type && stated !== transport
      ? [`${placeOf(["type"])}: the type "${type}" does not fit, so ${transport} is used.`]
      : [];
  const common = { ...rest, command: undefined, url: undefined, name, transport, unset, fromEnvironment: values };

  if (transport === "stdio") {
    const binding = digest([source, written.command, written.args ?? []]);
    const program = {
      command: expandTilde(command ?? ""),
      args: rest.args.map(expandTilde),
      cwd: rest.cwd && expandTilde(rest.cwd),
    };
    return { transport, warnings, definition: { ...common, ...program, binding } };
  }
  if (!z.url({ protocol: /^https?$/ }).safeParse(url).success)
    return refuse(["url"], "the url must start with http:// or https://");
  const badHeader = Object.entries(rest.headers).find(
    ([header, text]) => /[^\w!#$%&'*+.^`|~-]/.test(header) || /[^\t -~\xa0-\xff]/.test(text.trim()),
  );
  if (badHeader)
    return refuse(["headers"], `the header ${JSON.stringify(badHeader[0])} holds a character that HTTP does not allow`);
  return { transport, warnings, definition: { ...common, url, binding: digest(url) } };
}
