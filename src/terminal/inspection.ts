/** What cortex tells of itself, whatever the agent behind it is: its MCP servers and its actors. */
import * as z from "zod";
import { onAbort, type Signal } from "../actors/cancellation.ts";
import type { Client } from "./client.ts";

const server = z.object({
  name: z.string(),
  transport: z.string(),
  status: z.string(),
  tools: z.number(),
  toolNames: z.array(z.string()).default([]),
  disabled: z.boolean().nullish(),
  error: z.string().nullish(),
  loginUrl: z.string().nullish(),
});

const actor = z.object({
  id: z.string(),
  placement: z.string(),
  pid: z.number().nullish(),
  state: z.string(),
  restarts: z.number(),
  mailbox: z.number(),
  lastError: z.string().nullish(),
});

export type Server = z.infer<typeof server>;
export type Actor = z.infer<typeof actor>;
export type ServerChange = { action: "enable" | "disable" | "reconnect" | "login"; name: string };

export async function mcpServers(client: Client, change?: ServerChange): Promise<Server[]> {
  const { agent, sessionId } = await client.opened();
  return z.object({ servers: z.array(server) }).parse(await agent.request("_cortex/mcp", { sessionId, ...change }))
    .servers;
}

export async function actors(client: Client): Promise<Actor[]> {
  const { agent } = await client.connect();
  return z.object({ actors: z.array(actor) }).parse(await agent.request("_cortex/actors", {})).actors;
}

/** Looks now, and again `everyMs` after each look, until `signal` aborts. A look that fails is just the next one's turn. */
export function poll(look: () => Promise<void>, everyMs: number, signal?: Signal): void {
  let timer: NodeJS.Timeout | undefined;
  const again = async (): Promise<void> => {
    await look().catch(() => {});
    if (!signal?.aborted) timer = setTimeout(again, everyMs);
  };
  onAbort(signal, () => clearTimeout(timer));
  void again();
}
