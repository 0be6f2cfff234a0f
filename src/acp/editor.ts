/** What the agent asks of the editor. Every wait ends, and every answer is checked. */
import {
  type AgentContext,
  type ClientCapabilities,
  type PermissionOption,
  RequestError,
  type SessionUpdate,
  type ToolCallUpdate,
} from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { cancellation, Scope, type Signal, toAbortSignal } from "../actors/cancellation.ts";
import { Failure, isFailure, messageOf } from "../actors/failure.ts";
import type { Reach } from "../permissions/judge.ts";
import type { Approval } from "../session/protocol.ts";
import { printable } from "../text/display.ts";
import type { EditorCall } from "../tools/editor-tool.ts";

const FILE_TIMEOUT_MS = 30_000;
const TOOL_TIMEOUT_MS = 10 * 60_000;

const selection = z.object({ outcome: z.object({ outcome: z.literal("selected"), optionId: z.string() }) });
const fileText = z.object({ content: z.string() });

export class Editor {
  capabilities: ClientCapabilities = {};
  /** The SDK lets no session open before `initialize` has set this. */
  #client!: AgentContext;

  meet(client: AgentContext, capabilities: ClientCapabilities): void {
    this.#client = client;
    this.capabilities = capabilities;
  }

  /** Resolves when the editor can take more. */
  show(sessionId: string, update: SessionUpdate): Promise<void> {
    // It fails only once the connection has closed, when there is nobody left to show it to.
    return this.#client.notify("session/update", { sessionId, update }).catch(() => {});
  }

  /** Anything but a clear yes is a no. The user may take as long as they like. */
  async approve(sessionId: string, toolCall: ToolCallUpdate, reaches: Reach[], signal: Signal): Promise<Approval> {
    const always = (verb: string, { label }: Reach): string => printable(`${verb} ${label} for this session`);
    const answers: [PermissionOption, Approval][] = [
      [{ optionId: "allow_once", name: "Allow", kind: "allow_once" }, { allowed: true }],
      ...reaches.map((reach, index): [PermissionOption, Approval] => [
        {
          optionId: index === 0 ? "allow_always" : `allow_always_${index}`,
          name: always("Allow", reach),
          kind: "allow_always",
        },
        { allowed: true, remember: reach.key },
      ]),
      [{ optionId: "reject_once", name: "Reject", kind: "reject_once" }, { allowed: false }],
      ...reaches.slice(0, 1).map((reach): [PermissionOption, Approval] => [
        { optionId: "reject_always", name: always("Reject", reach), kind: "reject_always" },
        { allowed: false, remember: reach.key },
      ]),
    ];
    const options = answers.map(([option]) => option);
    const answer = await this.#request("session/request_permission", { sessionId, toolCall, options }, signal);
    const chosen = selection.safeParse(answer).data?.outcome.optionId;
    return answers.find(([{ optionId }]) => optionId === chosen)?.[1] ?? { allowed: false };
  }

  /** An editor that answers with an error has no buffer for the file. One that is silent may have. */
  async readFile(sessionId: string, path: string, signal: Signal): Promise<string | undefined> {
    try {
      return fileText.safeParse(await this.#request("fs/read_text_file", { sessionId, path }, signal, FILE_TIMEOUT_MS))
        .data?.content;
    } catch (error) {
      if (isFailure(error, "editor_refused")) return undefined;
      throw error;
    }
  }

  async writeFile(sessionId: string, path: string, content: string, signal: Signal): Promise<void> {
    await this.#request("fs/write_text_file", { sessionId, path, content }, signal, FILE_TIMEOUT_MS);
  }

  callTool(sessionId: string, call: EditorCall, signal: Signal): Promise<unknown> {
    return this.#request("_cortex/client_tool", { sessionId, ...call }, signal, TOOL_TIMEOUT_MS);
  }

  messageMcp(sessionId: string, message: object, signal: Signal): Promise<unknown> {
    return this.#request("mcp/message", { sessionId, ...message }, signal, TOOL_TIMEOUT_MS);
  }

  elicit(sessionId: string, question: object, signal: Signal): Promise<unknown> {
    return this.#request("elicitation/create", { sessionId, ...question }, signal);
  }

  async #request(method: string, params: object, signal: Signal, timeoutMs?: number): Promise<unknown> {
    const scope = new Scope(signal);
    const silent = (): Failure =>
      new Failure("timeout", `The editor did not answer ${method} in time, so the outcome is unknown.`);
    if (timeoutMs) scope.expireIn(timeoutMs, silent);
    try {
      return await this.#client.request(method, params, {
        cancellationSignal: toAbortSignal(scope),
        stopWaitingOnCancel: true,
      });
    } catch (error) {
      if (scope.aborted) throw cancellation(scope);
      const details = error instanceof RequestError && error.data ? ` ${JSON.stringify(error.data).slice(0, 500)}` : "";
      throw new Failure("editor_refused", `The editor answered ${method} with an error: ${messageOf(error)}${details}`);
    } finally {
      scope.release();
    }
  }
}
