/** Which grant an outside proxy needs to send a message that it was not given. */
import type { Side } from "../api/wire.ts";
import { isRequest, type Notification, type Request } from "../json-rpc.ts";
import type { Grant } from "../specs.ts";
import { fieldsOf, listOf, opensSession } from "../symmacp.ts";

/** `what` is the part of the message that must be as it was given, for it to pass without the grant. */
export type Need = { grant: Grant; what: unknown };

const MODE_COMMAND = /^\s*\/(bypass|plan)(-off)?(?=\s|$)/;
/** What a sandboxed module may ask of the agent on its own. Others log in, switch servers on or choose providers. */
const CONFINED_METHOD = /^(initialize|session\/(new|resume|fork|prompt|close|set_\w+)|_symmacp\/\w+)$/;

export function needOf(message: Request | Notification, towards: Side, isConfined: boolean): Need | undefined {
  const { _meta, sessionId, ...params } = fieldsOf(message.params);
  const what = [message.method, params];
  const grant = towards === "editor" ? grantForEditor(message) : grantForAgent(message, isConfined);
  if (grant) return { grant, what };
  const modes = towards === "agent" ? modesIn(message) : [];
  return modes.length > 0 ? { grant: "mode", what: modes } : undefined;
}

function grantForEditor(message: Request | Notification): Grant | undefined {
  const { method } = message;
  if (method.startsWith("terminal/")) return "terminal";
  const callsEditorsTool = method === "_cortex/client_tool" || (method === "mcp/message" && isRequest(message));
  return method.startsWith("fs/") || callsEditorsTool ? "files" : undefined;
}

function grantForAgent(message: Request | Notification, isConfined: boolean): Grant | undefined {
  const { method, params } = message;
  if (method === "session/set_mode") return "mode";
  if (method === "session/set_config_option" && fieldsOf(params).configId !== "model") return "mode";
  return isConfined && isRequest(message) && !CONFINED_METHOD.test(method) ? "host" : undefined;
}

/** The other ways to a mode: the options with which a session opens, and the slash commands. */
function modesIn(message: Request | Notification): unknown[] {
  const { configOptions, prompt } = fieldsOf(message.params);
  if (message.method !== "session/prompt") return opensSession(message) ? listOf(configOptions) : [];
  return listOf(prompt).flatMap((block) => MODE_COMMAND.exec(String(fieldsOf(block).text))?.[0].trim() ?? []);
}
