/** One of a session's servers as an outside agent sees it: an MCP server that is always up. */
import type { Socket } from "node:net";
import { Scope } from "../../actors/cancellation.ts";
import { messageOf } from "../../actors/failure.ts";
import type { RequestOptions } from "../../mcp/server.ts";
import { EditorPipe } from "../editor-pipe.ts";
import { ERRORS, failure, type Id, isRequest, type Request, RpcFailure, rpcError, success } from "../json-rpc.ts";
import { text } from "../prompts.ts";
import { fieldsOf } from "../symmacp.ts";
import type { BridgedSession } from "./bridged-session.ts";
import type { ToolCall } from "./callers.ts";

/** The newest first. They do not differ in what passes here. */
const REVISIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const CAPABILITIES = { tools: { listChanged: true }, prompts: { listChanged: true }, resources: {} };
const RESOURCE_LISTS: Record<string, object> = {
  "resources/list": { resources: [] },
  "resources/templates/list": { resourceTemplates: [] },
};

/** Gives the session that the agent is speaking for at that moment. */
type FindCaller = (call?: ToolCall) => Promise<BridgedSession>;

export class McpFront {
  readonly closed: Promise<void>;
  readonly server: string;
  readonly #findCaller: FindCaller;
  readonly #pipe: EditorPipe;
  readonly #working = new Map<Id, Scope>();
  #hasListed = false;

  constructor(server: string, socket: Socket, findCaller: FindCaller) {
    this.server = server;
    this.#findCaller = findCaller;
    this.#pipe = new EditorPipe(socket, socket);
    this.#pipe.listen((message) => {
      if (isRequest(message)) void this.#answer(message);
      else if (message.method === "notifications/cancelled")
        this.#working.get(fieldsOf(message.params).requestId as Id)?.cancel();
    });
    socket.resume();
    this.closed = this.#pipe.closed.then(() => {
      for (const scope of this.#working.values()) scope.cancel();
    });
  }

  changed(): void {
    if (!this.#hasListed) return;
    for (const list of ["tools", "prompts"]) this.#notify(`notifications/${list}/list_changed`, {});
  }

  async #answer(request: Request): Promise<void> {
    const { id } = request;
    const scope = new Scope();
    this.#working.set(id, scope);
    const response = await this.#serve(request, scope).then(
      (result) => success(id, result),
      // The model is told why its call failed, which it is not of a protocol error.
      (error) =>
        request.method === "tools/call"
          ? success(id, { content: [text(messageOf(error))], isError: true })
          : failure(id, rpcError(error)),
    );
    this.#working.delete(id);
    this.#pipe.send(response);
  }

  async #serve({ method, params: given }: Request, signal: Scope): Promise<unknown> {
    const { _meta, ...params } = fieldsOf(given);
    if (method === "ping") return {};
    if (!/^(initialize|tools\/|prompts\/|resources\/(list|templates\/list|read))/.test(method))
      throw new RpcFailure({ code: ERRORS.methodNotFound, message: `There is no method ${method}.` });
    const call = method === "tools/call" ? { name: String(params.name), input: params.arguments ?? {} } : undefined;
    const session = await this.#findCaller(call);
    const offer = await session.offerOf(this.server);
    if (method === "initialize") {
      const protocolVersion = REVISIONS.find((revision) => revision === params.protocolVersion) ?? REVISIONS[0];
      const serverInfo = { name: this.server, version: "1" };
      return { protocolVersion, serverInfo, capabilities: CAPABILITIES, instructions: offer?.instructions };
    }
    if (method === "tools/list") {
      this.#hasListed = true;
      const tools = offer?.tools ?? [];
      return { tools: tools.map((tool) => ({ ...tool, inputSchema: { ...tool.inputSchema, type: "object" } })) };
    }
    if (method === "prompts/list") return { prompts: offer?.prompts ?? [] };
    if (method in RESOURCE_LISTS && !offer?.hasResources) return RESOURCE_LISTS[method];
    return session.request(this.server, { method, params }, { signal, onProgress: this.#progress(_meta) });
  }

  #progress(meta: unknown): RequestOptions["onProgress"] {
    const { progressToken } = fieldsOf(meta);
    if (progressToken === undefined) return undefined;
    return (progress) => this.#notify("notifications/progress", { ...progress, progressToken });
  }

  #notify(method: string, params: object): void {
    this.#pipe.send({ jsonrpc: "2.0", method, params });
  }
}
