/** Makes the SDK's typed agent the last link of the raw chain. */
import type { AnyMessage, Stream } from "@agentclientprotocol/sdk/unstable";
import type { Deliver } from "../chain/conductor.ts";
import { ERRORS, type Message, withParams } from "../chain/json-rpc.ts";

const OPENS_SESSION = /^session\/(new|resume|fork)$/;

export function sdkStream(
  toEditor: Deliver,
  backPressure: () => Promise<void> | undefined,
): { stream: Stream; deliver: Deliver } {
  let incoming: ReadableStreamDefaultController<AnyMessage>;
  const readable = new ReadableStream<AnyMessage>({
    start(controller) {
      incoming = controller;
    },
  });
  const writable = new WritableStream<AnyMessage>({
    write(message) {
      toEditor(explained(message as Message));
      return backPressure();
    },
  });
  return { stream: { readable, writable }, deliver: (message) => incoming.enqueue(lenient(message) as AnyMessage) };
}

/** The agent starts no MCP servers, so a list that is missing or malformed is no reason to refuse a session. */
function lenient(message: Message): Message {
  return message.method !== undefined && OPENS_SESSION.test(message.method)
    ? withParams(message, { mcpServers: [] })
    : message;
}

/** The SDK says only "Invalid params", with the reasons in `data`, and editors show only the message. */
function explained(message: Message): Message {
  if (message.method !== undefined || message.error?.code !== ERRORS.invalidParams || !message.error.data)
    return message;
  const reasons = (tree: unknown, path: string[]): string[] =>
    Object.entries(tree as object).flatMap(([key, value]) =>
      key === "_errors"
        ? (value as string[]).map((reason) => `${path.join(".") || "params"}: ${reason}`)
        : reasons(value, [...path, key]),
    );
  const { error } = message;
  if (typeof error.data !== "object" || !("_errors" in (error.data as object))) return message;
  return {
    ...message,
    error: { ...error, message: `${error.message}: ${reasons(error.data, []).slice(0, 5).join("; ")}` },
  };
}
