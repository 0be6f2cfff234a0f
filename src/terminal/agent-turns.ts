/** Turns that the agent's side begins, as when research is back. */
import type { ClientApp } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";

const started = z.object({ sessionId: z.string() });
const ended = started.extend({ stopReason: z.string().optional(), error: z.string().optional() });

export type TurnEnding = { stopReason?: string; error?: string };

/** Told that one has begun or, with `ending`, that it has ended. */
export type AgentTurnListener = (sessionId: string, ending?: TurnEnding) => void;

export function onAgentTurns(app: ClientApp, listener: AgentTurnListener): ClientApp {
  return app
    .onNotification("_symmacp/turn_started", started, ({ params }) => listener(params.sessionId))
    .onNotification("_symmacp/turn_ended", ended, ({ params }) => listener(params.sessionId, params));
}
