/** The client's end of ACP. */
import { Readable, Writable } from "node:stream";
import {
  type ClientCapabilities,
  type ClientContext,
  type CreateElicitationRequest,
  type CreateElicitationResponse,
  client,
  type InitializeResponse,
  ndJsonStream,
  PROTOCOL_VERSION,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
} from "@agentclientprotocol/sdk/unstable";
import type { Signal } from "../actors/cancellation.ts";
import type { AgentProcess } from "./agent-process.ts";
import { type AgentTurnListener, onAgentTurns } from "./agent-turns.ts";
import { CLIENT_META } from "./meta.ts";

const CAPABILITIES: ClientCapabilities = {
  session: { notices: {} },
  elicitation: { form: {}, url: {} },
  _meta: CLIENT_META,
};

/** What the agent asks of the user. `signal` withdraws the question. */
export type User = {
  approve: (request: RequestPermissionRequest, signal: Signal) => Promise<RequestPermissionResponse>;
  elicit: (request: CreateElicitationRequest, signal: Signal) => Promise<CreateElicitationResponse>;
};

export type Listener = User & {
  update: (sessionId: string, update: SessionUpdate) => void;
  agentTurn: AgentTurnListener;
};

export type Connection = { agent: ClientContext; introduction: InitializeResponse };

export async function connect({ child }: AgentProcess, version: string, listener: Listener): Promise<Connection> {
  const { agent } = onAgentTurns(client({ name: "cortex" }), listener.agentTurn)
    .onNotification("session/update", ({ params }) => listener.update(params.sessionId, params.update))
    .onRequest("session/request_permission", ({ params, signal }) => listener.approve(params, signal))
    .onRequest("elicitation/create", ({ params, signal }) => listener.elicit(params, signal))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>));
  const introduction = await agent.request("initialize", {
    protocolVersion: PROTOCOL_VERSION,
    clientInfo: { name: "cortex-terminal", version },
    clientCapabilities: CAPABILITIES,
  });
  return { agent, introduction };
}
