/** What can go wrong with one request to a provider, and whether trying again can help. */
import * as z from "zod";
import { Failure } from "../actors/failure.ts";
import { headline } from "../text/display.ts";
import { parseJson } from "../text/json.ts";
import type { Source } from "./sources.ts";

/** The first three pass with time, `unreachable` seldom does, and `rejected` and `overflow` need another request. */
export type FaultKind = "busy" | "broken" | "stalled" | "unreachable" | "rejected" | "overflow" | "auth";

export class Fault extends Failure {
  readonly kind: FaultKind;
  readonly retryAfterMs: number | undefined;

  constructor(kind: FaultKind, message: string, retryAfterMs?: number) {
    super(kind === "auth" || kind === "overflow" ? kind : "model", message);
    this.kind = kind;
    this.retryAfterMs = retryAfterMs;
  }
}

const detail = z.object({
  message: z.string().nullish().catch(undefined),
  type: z.string().nullish().catch(undefined),
  code: z.union([z.string(), z.number()]).nullish().catch(undefined),
});
const errorBody = z.union([
  z.object({ error: detail }).transform(({ error }) => error),
  z.object({ error: z.string() }).transform(({ error }) => detail.parse({ message: error })),
  detail,
]);

/** The address of a source, without any credentials in it. */
export function addressOf({ baseUrl }: Source): string {
  return baseUrl.replace(/\/\/[^/]*@/, "//").replace(/\?.*/, "");
}

const OVERFLOW =
  /context.length.exceeded|prompt is too long|input is too long|request.too.large|maximum context length|exceeds? (the )?(available |model's )?context|max tokens of \d+ exceeded/i;

/** The window that an overflow names, in the words of OpenAI and vLLM, Anthropic, llama.cpp or Snowflake. */
export function windowNamedIn({ message }: Fault): number | undefined {
  const [, digits] = /(?:context length is |tokens > |context size \(|max tokens of )(\d+)/.exec(message) ?? [];
  return Number(digits) || undefined;
}

function kindOf(status: number | undefined, label: string, text: string): FaultKind {
  if (status === 413 || (status !== 429 && OVERFLOW.test(`${label} ${text}`))) return "overflow";
  if (/insufficient_quota|billing/.test(label)) return "rejected";
  if (status === 401 || status === 403 || /authentication|permission_error/.test(label)) return "auth";
  if (status === undefined) return /invalid_request|context|not_found/.test(label) ? "rejected" : "busy";
  return status === 408 || status === 409 || status === 429 || (status >= 500 && status !== 501) ? "busy" : "rejected";
}

/** An error that the provider reported: with a status, or without one inside a stream that began well. */
export function providerFault(source: Source, body: string, status?: number, retryAfterMs?: number): Fault {
  const parsed = parseJson(body);
  const { message, type, code } = errorBody.safeParse(Array.isArray(parsed) ? parsed[0] : parsed).data ?? {};
  const text = message ?? body;
  const kind = kindOf(status ?? (typeof code === "number" ? code : undefined), `${type} ${code}`, text);
  // Some servers repeat the key they were sent. One too short to be a secret would only mangle words.
  const said = headline(source.key && source.key.length >= 8 ? text.replaceAll(source.key, "[key]") : text, 600);
  const { url, key } = source.variables;
  const advice =
    kind === "auth" ? ` Check ${key ?? url}.` : status === 404 ? ` Check the model's name and ${url}.` : "";
  const answer = status === undefined ? "reported an error" : `answered ${status}`;
  return new Fault(kind, `${addressOf(source)} ${answer}: ${said.replace(/\.?$/, ".")}${advice}`, retryAfterMs);
}
