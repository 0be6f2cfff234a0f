/** Where models come from, and how they are named. Reads only the environment, so any actor can ask. */
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Failure } from "../actors/failure.ts";

export const AUTO = "auto";

/** These reach no command that cortex runs. */
export const CREDENTIAL_VARIABLES =
  /^(ANTHROPIC_(API_KEY|AUTH_TOKEN)|OPENAI_API_KEY|PRIVATE_KEY_PASSPHRASE|SNOWFLAKE_(\w+_)?(PASSWORD|TOKEN|PAT|PASSPHRASE|PWD|SECRET|PRIVATE_KEY(_RAW)?))$/;

export const HOW_TO_ADD_A_SOURCE =
  "Set ANTHROPIC_API_KEY or OPENAI_API_KEY, point OPENAI_BASE_URL at a compatible server, or install Ollama. " +
  "An editor needs the variable in the `env` of its cortex entry.";

export type Source = {
  provider: string;
  dialect: "anthropic" | "openai";
  /** Ends with the API's version, as in `https://host/v1`. */
  baseUrl: string;
  key?: string;
  /** What the user sets, for error messages. */
  variables: { url: string; key?: string };
};

/** Pasted values often bring a space or a line end along. */
function variable(name: string): string | undefined {
  return process.env[name]?.trim() || undefined;
}

function withVersion(url: string): string {
  return url.replace(/\/+$/, "").replace(/(\/v1)?$/, "/v1");
}

function anthropic(): Source | undefined {
  const variables = { url: "ANTHROPIC_BASE_URL", key: "ANTHROPIC_API_KEY" };
  const key = variable(variables.key);
  const baseUrl = withVersion(variable(variables.url) ?? "https://api.anthropic.com");
  return key ? { provider: "anthropic", dialect: "anthropic", baseUrl, key, variables } : undefined;
}

function openai(): Source | undefined {
  const variables = { url: "OPENAI_BASE_URL", key: "OPENAI_API_KEY" };
  const [key, url] = [variable(variables.key), variable(variables.url)];
  if (!key && !url) return undefined;
  // Compatible servers have all sorts of paths, so only a bare host gets the usual one.
  const base = (url ?? "https://api.openai.com").replace(/\/+(chat\/completions\/*)?$/, "");
  const baseUrl = /^\w+:\/\/[^/]+$/.test(base) ? withVersion(base) : base;
  return { provider: "openai", dialect: "openai", baseUrl, key, variables };
}

/** `OLLAMA_HOST` may be a whole address, `host:port`, `host` or `:port`. */
function ollama(named: boolean): Source | undefined {
  const host = variable("OLLAMA_HOST");
  const folders = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  if (!host && !named && !folders.some((folder) => existsSync(join(folder, "ollama")))) return undefined;
  const authority = (host ?? "").replace(/\/+$/, "").replace(/^(?=:|$)/, "127.0.0.1");
  const url = authority.includes("://") ? authority : `http://${authority}${/:\d+$/.test(authority) ? "" : ":11434"}`;
  return { provider: "ollama", dialect: "openai", baseUrl: withVersion(url), variables: { url: "OLLAMA_HOST" } };
}

/** In order of preference. */
const PROVIDERS: Record<string, { find: (named: boolean) => Source | undefined; whenMissing: string }> = {
  snowflake: { find: () => undefined, whenMissing: "this version of cortex cannot connect to Snowflake" },
  anthropic: { find: anthropic, whenMissing: "ANTHROPIC_API_KEY is not set" },
  openai: { find: openai, whenMissing: "neither OPENAI_API_KEY nor OPENAI_BASE_URL is set" },
  ollama: { find: ollama, whenMissing: "Ollama was not found" },
};

export function availableSources(): Source[] {
  return Object.values(PROVIDERS).flatMap(({ find }) => find(false) ?? []);
}

/** Model names may hold slashes of their own, so only a known provider counts as a prefix. */
export function splitModel(name: string): { provider?: string; model: string } {
  const provider = name.slice(0, Math.max(name.indexOf("/"), 0));
  return Object.hasOwn(PROVIDERS, provider)
    ? { provider, model: name.slice(provider.length + 1) || AUTO }
    : { model: name };
}

/** Names the provider of a model that names none: `preferred`, else the first that is set up, if there is one. */
export function qualifyModel(name: string, preferred?: string): string {
  if (splitModel(name).provider) return name;
  const provider = preferred ?? availableSources()[0]?.provider;
  return provider ? `${provider}/${name}` : name;
}

/** The source that a qualified model name stands for. It is never replaced by another, which would leak. */
export function sourceOf(name: string): Source {
  const { provider } = splitModel(name);
  const entry = provider && PROVIDERS[provider];
  if (!entry) throw new Failure("auth", `No model source is set up. ${HOW_TO_ADD_A_SOURCE}`);
  const source = entry.find(true);
  if (source) return source;
  const wayOut = "Set that provider up, or choose a model of another one as provider/model.";
  throw new Failure("auth", `This session uses ${name}, but ${entry.whenMissing}. ${wayOut}`);
}
