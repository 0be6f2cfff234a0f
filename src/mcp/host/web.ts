import { setFlagsFromString } from "node:v8";
import { Failure, messageOf } from "../../actors/failure.ts";

/** Failures of connecting, after which no byte of the request has left. */
const NEVER_CONNECTED = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|UND_ERR_CONNECT_TIMEOUT)$/;

let prepared: Promise<void> | undefined;

/** Node's own `fetch` knows no HTTPS_PROXY, and cuts a stream that is quiet for five minutes. */
async function prepare(): Promise<void> {
  // Its HTTP parser is WebAssembly, which V8 would optimise at a cost that a few small requests never earn back.
  setFlagsFromString("--liftoff-only");
  const { EnvHttpProxyAgent, install, setGlobalDispatcher } = await import("undici");
  install();
  // Plain HTTP is how local servers are reached, so it goes through no proxy.
  setGlobalDispatcher(new EnvHttpProxyAgent({ httpProxy: "", headersTimeout: 0, bodyTimeout: 0 }));
}

/** `fetch`, with failures that name their cause. `not_sent` means that the server never saw the request. */
export async function webFetch(url: string | URL, init?: RequestInit): Promise<Response> {
  prepared ??= prepare();
  await prepared;
  try {
    return await fetch(url, { ...init, headers: [...new Headers(init?.headers)] });
  } catch (error) {
    const { cause } = error as { cause?: NodeJS.ErrnoException };
    if (!cause) throw error;
    const text = `${new URL(url).origin} (${messageOf(cause) || cause.code})`;
    if (NEVER_CONNECTED.test(cause.code ?? "")) throw new Failure("not_sent", `Cannot reach ${text}.`);
    throw new Failure("network", `The connection broke: ${text}.`);
  }
}
