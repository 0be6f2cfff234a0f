/** What passes between a session actor and the router, which stands for the editor. */
import { join } from "node:path";
import type { PlanEntry, StopReason, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk/unstable";
import { type ChildSpec, DEFAULT_POLICY, type Placement } from "../actors/child-spec.ts";
import type { Call, Done, Stream } from "../actors/protocol.ts";
import type { ToolOffer } from "../gateway/protocol.ts";
import type { Offer } from "../mcp/attachment.ts";
import type { Progress } from "../mcp/protocol.ts";
import type { Mode, Reach } from "../permissions/judge.ts";
import type { Block } from "../store/messages.ts";
import type { EditorCall } from "../tools/editor-tool.ts";
import type { McpCall } from "../tools/mcp-tool.ts";

/** All that the editor and the command line have chosen for a session. The router owns it. */
export type Setup = {
  sessionId: string;
  cwd: string;
  additionalDirectories: string[];
  systemPrompt?: { mode: "append" | "override"; text: string };
  editorTools: ToolOffer[];
  editorFiles: { read: boolean; write: boolean };
  /** Grows whenever the MCP servers offer something else. Zero while they have never offered anything. */
  mcpRevision: number;
  mode: Mode;
  model: string;
};

export type SessionEvent =
  | { type: "text" | "thought"; messageId: string; text: string }
  | { type: "notice"; text: string }
  | { type: "tool_call"; call: ToolCall }
  | { type: "tool_update"; update: ToolCallUpdate }
  | { type: "plan"; entries: PlanEntry[] }
  | { type: "usage"; used: number; window: number };

export type Emit = (event: SessionEvent) => Promise<void>;

export type SessionProtocol = {
  /** Runs a turn. Given again after a crash, it goes on from the logs and repeats nothing. */
  prompt: Stream<{ turnId: string; content: Block[] }, SessionEvent, { stopReason: StopReason }>;
  /** Holds from the next step of a running turn. */
  configure: Call<Setup, Done>;
  /** Whether stopping this actor would end a background job. */
  hasJobs: Call<undefined, boolean>;
};

export const ROUTER = "router";

/** `remember` is the key of the reach that the user chose, if the answer is for more than this once. */
export type Approval = { allowed: boolean; remember?: string };

type InSession<Body> = { sessionId: string } & Body;

export type RouterProtocol = {
  approve: Call<InSession<{ toolCall: ToolCallUpdate; reaches: Reach[] }>, Approval>;
  /** Undefined if the editor has no text for the file. */
  readFile: Call<InSession<{ path: string }>, string | undefined>;
  writeFile: Call<InSession<{ path: string; content: string }>, Done>;
  callTool: Call<InSession<EditorCall>, unknown>;
  mcpOffers: Call<{ sessionId: string }, Offer[]>;
  /** `model` is what the server gets if it asks for sampling. */
  mcpRequest: Stream<InSession<McpCall & { model: string }>, Progress, unknown>;
  leavePlanMode: Call<{ sessionId: string }, Done>;
};

export const SESSION_THREAD: Placement = { in: "thread", entry: join(import.meta.dirname, "session.cjs") };

export function sessionChild(setup: () => Setup): ChildSpec {
  return {
    ...DEFAULT_POLICY,
    id: `session:${setup().sessionId}`,
    placement: SESSION_THREAD,
    args: setup,
    onDemand: true,
    restart: "transient",
    shutdownMs: 5_000,
    redeliver: { names: ["prompt", "configure"], deliveries: 4 },
  };
}
