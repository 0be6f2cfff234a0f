/** The proxy's end of a conductor's connection, on which its successor's traffic travels inside `proxy/successor`. */
import type { Link, Neighbours } from "../conductor.ts";
import { type Deliver, ERRORS, failure, type Id, isRequest, type Message } from "../json-rpc.ts";
import { fieldsOf } from "../symmacp.ts";

export const PROXY_INITIALIZE = "proxy/initialize";
export const PROXY_SUCCESSOR = "proxy/successor";

export type Side = "editor" | "agent";

/** Responses and `$/cancel_request` belong to one hop, and need no envelope. */
export function enveloped(message: Message, envelope = PROXY_SUCCESSOR): Message {
  if (message.method === undefined || message.method === "$/cancel_request") return message;
  return { ...message, method: envelope, params: { method: message.method, params: message.params } };
}

/** What was in the envelope, if the message is one. Older conductors and proxies put `_` before its name. */
export function unwrapped(message: Message): Message | undefined {
  if (message.method !== PROXY_SUCCESSOR && message.method !== `_${PROXY_SUCCESSOR}`) return undefined;
  const { method, params } = fieldsOf(message.params);
  return { ...message, method: String(method), params };
}

/** Returns where the conductor's messages go in. */
export function serveAsProxy(createLink: (neighbours: Neighbours) => Link, send: Deliver): Deliver {
  const [asked, asking] = [new Map<Id, Side>(), new Map<Id, Side>()];
  let envelope = PROXY_SUCCESSOR;
  const towards = (side: Side) => (message: Message) => {
    if (isRequest(message)) asked.set(message.id, side);
    else if (message.method === undefined) asking.delete(message.id);
    send(side === "agent" ? enveloped(message, envelope) : message);
  };
  const link = createLink({ toEditor: towards("editor"), toAgent: towards("agent") });

  return (message) => {
    const inner = unwrapped(message);
    let side: Side | undefined = inner ? "agent" : "editor";
    if (message.method === "initialize" && isRequest(message)) {
      const text = "This is a proxy and not an agent. Name it to a conductor, as with cortex acp serve --proxy.";
      return send(failure(message.id, { code: ERRORS.invalidRequest, message: text }));
    }
    if (message.method === undefined) {
      side = asked.get(message.id);
      asked.delete(message.id);
    } else if (message.method === "$/cancel_request") side = asking.get(fieldsOf(message.params).requestId as Id);
    else if (isRequest(message)) asking.set(message.id, side);

    if (message.method === `_${PROXY_INITIALIZE}`) envelope = `_${PROXY_SUCCESSOR}`;
    if (side === "agent") link.fromAgent(inner ?? message);
    else if (side)
      link.fromEditor(message.method?.endsWith(PROXY_INITIALIZE) ? { ...message, method: "initialize" } : message);
  };
}
