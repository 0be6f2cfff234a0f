import { type ChildSpec, DEFAULT_POLICY } from "../actors/child-spec.ts";
import type { Actor } from "../actors/protocol.ts";
import { ROUTER, type RouterProtocol } from "../session/protocol.ts";
import type { Editor } from "./editor.ts";
import type { Sessions } from "./sessions.ts";

/** The actor through which sessions reach the editor. It keeps nothing itself, so a restart loses nothing. */
export function routerChild(sessions: Sessions, editor: Editor): ChildSpec {
  const actor: Actor<undefined, RouterProtocol> = () => ({
    tasks: ["approve", "readFile", "writeFile", "callTool", "mcpRequest", "delegate", "leavePlanMode"],
    handlers: {
      approve: ({ sessionId, toolCall, reaches }) => sessions.get(sessionId).turn.approve(toolCall, reaches),
      delegate: ({ sessionId, ...delegation }) => sessions.get(sessionId).turn.delegate(delegation),
      tell: ({ sessionId, text }) => sessions.get(sessionId).herald.tell(text),
      readFile: ({ sessionId, path }, { signal }) => editor.readFile(sessionId, path, signal),
      writeFile: ({ sessionId, path, content }, { signal }) => editor.writeFile(sessionId, path, content, signal),
      callTool: ({ sessionId, ...call }, { signal }) => editor.callTool(sessionId, call, signal),
      mcpOffers: ({ sessionId }) => sessions.get(sessionId).servers.offers(),
      mcpRequest({ sessionId, model, server, toolCallId, ...request }, { signal, emit }): Promise<unknown> {
        const session = sessions.get(sessionId);
        session.modelInUse = model;
        return session.servers.request(server, request, { signal, toolCallId, onProgress: emit });
      },
      async leavePlanMode({ sessionId }): Promise<void> {
        const session = sessions.get(sessionId);
        if (session.setup.mode === "plan") await session.configure({ mode: "standard" });
      },
    },
  });
  const redeliver = { names: ["approve", "readFile", "mcpOffers", "delegate", "leavePlanMode"], deliveries: 3 };
  return { ...DEFAULT_POLICY, id: ROUTER, placement: { in: "inline", actor }, redeliver };
}
