/** What each source offers. */
import * as z from "zod";
import { Scope, type Signal, unlessCancelled } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { parseJson } from "../text/json.ts";
import { anthropic } from "./anthropic.ts";
import type { Dialect, Model } from "./dialect.ts";
import { readBody, send } from "./http.ts";
import { openai } from "./openai.ts";
import { AUTO, type Source } from "./sources.ts";

export const DIALECTS: Record<Source["dialect"], Dialect> = { anthropic, openai };

const LIST_TIMEOUT_MS = 5_000;
const MAX_LIST_LENGTH = 16 * 1024 * 1024;
const NOT_FOR_CHAT = /embed|whisper|tts|dall-e|moderation|transcribe|realtime|gpt-image|gpt-audio|sora/i;

const size = z.int().positive().optional().catch(undefined);
const list = z.object({
  data: z.array(
    z.object({
      id: z.string(),
      max_tokens: size,
      // The window, as Anthropic, OpenRouter, vLLM and llama.cpp call it.
      max_input_tokens: size,
      context_length: size,
      max_model_len: size,
      meta: z.object({ n_ctx: size }).optional().catch(undefined),
    }),
  ),
});

async function fetchModels(source: Source): Promise<Model[]> {
  const { paths, headers } = DIALECTS[source.dialect];
  const scope = new Scope().expireIn(LIST_TIMEOUT_MS, () => new Failure("timeout", "The model list did not come."));
  try {
    const response = await send(source, { path: paths.models, headers: headers(source.key), signal: scope });
    const { data } = list.parse(parseJson(await readBody(response, MAX_LIST_LENGTH)));
    return data
      .filter(({ id }) => !NOT_FOR_CHAT.test(id))
      .map((entry) => ({
        provider: source.provider,
        id: entry.id,
        contextWindow: entry.max_input_tokens ?? entry.context_length ?? entry.max_model_len ?? entry.meta?.n_ctx,
        maxOutputTokens: entry.max_tokens,
      }));
  } catch {
    // Many servers have no list. If this one is really broken, the first prompt says how.
    return [];
  } finally {
    scope.release();
  }
}

export class Models {
  readonly #fetching = new Map<string, Promise<Model[]>>();
  readonly #known = new Map<string, Model[]>();

  /** Asks each source once, or again while it has listed nothing. */
  async list(source: Source): Promise<Model[]> {
    const { provider } = source;
    const fetching = this.#fetching.get(provider) ?? fetchModels(source);
    this.#fetching.set(provider, fetching);
    const models = await fetching;
    this.#known.set(provider, models);
    if (models.length === 0) this.#fetching.delete(provider);
    return models;
  }

  /** Only `auto` waits for the list. A named model goes by what is known already. */
  async resolve(source: Source, name: string, signal: Signal): Promise<Model> {
    const { provider, dialect } = source;
    const known = this.#known.get(provider);
    const listed = name === AUTO ? await unlessCancelled(this.list(source), signal) : (known ?? []);
    if (!known) void this.list(source);
    const id = name === AUTO ? DIALECTS[dialect].pick(listed.map((model) => model.id)) : name;
    return listed.find((model) => model.id === id) ?? { provider, id };
  }
}
