/** For the commands that are ACP clients themselves, with the server in the same process. */
import { PassThrough, Readable, Writable } from "node:stream";
import type { ClientApp, ClientContext, InitializeResponse } from "@agentclientprotocol/sdk/unstable";
import type { AgentOptions } from "../acp/sessions.ts";
import type { ChainOptions } from "../chain/specs.ts";
import { CLIENT_META } from "../terminal/meta.ts";
import { serve } from "./serve.ts";

/** Runs `work` against a new agent, which has stopped by the time this settles. `listen` adds the client's handlers. */
export async function withAgent<T>(
  options: AgentOptions & ChainOptions,
  listen: (app: ClientApp) => ClientApp,
  work: (agent: ClientContext, introduction: InitializeResponse) => Promise<T>,
): Promise<T> {
  const [input, output] = [new PassThrough(), new PassThrough()];
  const served = serve(options, { input, output }).finally(() => output.end());
  // Its failure is thrown below, in place of that of the connection which it closes.
  served.catch(() => {});
  // Whoever was reading has gone, as with `| head`.
  process.stdout.on("error", () => input.end());
  const { client, ndJsonStream, PROTOCOL_VERSION } = await import("@agentclientprotocol/sdk/unstable");
  const stream = ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>);
  try {
    return await listen(client({ name: "cortex" })).connectWith(stream, async (agent) => {
      const clientCapabilities = { session: { notices: {} }, _meta: CLIENT_META };
      const greeting = { protocolVersion: PROTOCOL_VERSION, clientCapabilities };
      return work(agent, await agent.request("initialize", greeting));
    });
  } finally {
    input.end();
    await served;
  }
}

/** Resolves once all that was written has left the process, which may then exit. */
export function flushed(): Promise<unknown> {
  return new Promise((resolve) => process.stdout.write("", resolve));
}
