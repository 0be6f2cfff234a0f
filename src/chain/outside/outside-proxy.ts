import type { ChildSpec } from "../../actors/child-spec.ts";
import { headline } from "../../text/display.ts";
import { PROXY_INITIALIZE, unwrapped } from "../api/wire.ts";
import type { Link, Neighbours } from "../conductor.ts";
import {
  ERRORS,
  failure,
  isRequest,
  type Message,
  type Notification,
  type Request,
  type Response,
  sessionIdIn,
  success,
} from "../json-rpc.ts";
import { fieldsOf, opensSession, symmacpOf, withSymmacp } from "../symmacp.ts";
import { Hop } from "./hop.ts";
import type { PeerSurroundings } from "./peer.ts";

const TOOL_TIMEOUT_MS = 10 * 60_000;
/** What a proxy may send with nothing new to answer, before it counts as looping. */
const MAX_UNPROMPTED = { messages: 50_000, prompts: 100 };

export type ProxyPlan = {
  label: string;
  spec: ChildSpec;
  timeoutMs: number;
  /** Adds the proxy's stored state to a request that opens a session again. */
  restoring: (request: Request) => Request;
};

/** A program or a sandboxed module as a link. When it has died, its next life is told of the open sessions. */
export class OutsideProxy extends Hop implements Link {
  readonly #plan: ProxyPlan;
  #initialize: unknown;
  #successorsIntroduction: unknown;
  readonly #sessions = new Map<string, object>();
  /** The sessions whose turn was cancelled by a death, and so has no one left to show it. */
  readonly #orphans = new Map<unknown, string | undefined>();
  #unprompted = { messages: 0, prompts: 0 };

  constructor(plan: ProxyPlan, neighbours: Neighbours, around: PeerSurroundings) {
    super(plan.label, plan.spec, neighbours, around);
    this.#plan = plan;
  }

  fromEditor(message: Message): void {
    if (message.method !== undefined) this.#unprompted = { messages: 0, prompts: 0 };
    this.pass("editor", message.method === "initialize" ? { ...message, method: PROXY_INITIALIZE } : message);
  }

  fromAgent(message: Message): void {
    if (message.method === undefined) {
      this.#orphans.delete(message.id);
      if (this.#isSuccessorsIntroduction(message)) this.#successorsIntroduction = message.result;
    } else this.#unprompted.messages = 0;
    if (!this.#isOfOrphan(message)) this.pass("agent", message);
  }

  backPressure(): Promise<void> | undefined {
    return this.peer.backPressure();
  }

  protected async greet(): Promise<void> {
    if (this.#initialize === undefined) return;
    const { error } = await this.ask(PROXY_INITIALIZE, this.#initialize);
    if (error) return this.peer.kill(`it refused ${PROXY_INITIALIZE}: ${error.message}`);
    this.release("agent");
    const resume = (params: object): Promise<unknown> => {
      const request = this.#plan.restoring({ jsonrpc: "2.0", id: null, method: "session/resume", params });
      return this.ask(request.method, request.params);
    };
    await Promise.all([...this.#sessions.values()].map(resume));
  }

  protected receive(message: Request | Notification): void {
    const inner = unwrapped(message) as Request | Notification | undefined;
    const unprompted = this.#unprompted;
    unprompted.messages++;
    if (inner?.method === "session/prompt") unprompted.prompts++;
    if (unprompted.messages > MAX_UNPROMPTED.messages || unprompted.prompts > MAX_UNPROMPTED.prompts) {
      this.peer.kill(`it loops: it keeps sending ${headline((inner ?? message).method, 60)} unasked`);
      return;
    }
    if (message.method === PROXY_INITIALIZE) this.peer.kill(`it sent ${PROXY_INITIALIZE} back, so it is no proxy`);
    else if (inner?.method === "initialize" && isRequest(inner) && this.#successorsIntroduction)
      this.peer.send(success(inner.id, this.#successorsIntroduction));
    else this.emit(inner ? "agent" : "editor", inner ?? message);
  }

  protected garbage(line: string): void {
    this.peer.kill(`it printed "${headline(line, 100)}", which is not JSON-RPC. A proxy must log to stderr`);
  }

  protected answered(request: Request, response: Response): Response {
    const { method, params } = request;
    if (method === PROXY_INITIALIZE) return this.#introduced(request, response);
    if (method === "session/close") this.#sessions.delete(sessionIdIn(params) ?? "");
    const sessionId = sessionIdIn(response.result) ?? sessionIdIn(params);
    if (opensSession(request) && !response.error && sessionId && !symmacpOf(params).parent)
      this.#sessions.set(
        sessionId,
        withSymmacp({ ...fieldsOf(params), sessionId }, { history: undefined, wiped: undefined }),
      );
    return response;
  }

  protected mourn(): void {
    for (const { request, side, id } of this.awaited.values()) {
      if (side !== "agent" || request.method !== "session/prompt") continue;
      const sessionId = sessionIdIn(request.params);
      this.#orphans.set(id, sessionId);
      this.ports.agent.notify("session/cancel", { sessionId });
    }
    this.#unprompted = { messages: 0, prompts: 0 };
  }

  /** A proxy that waits for somebody else is not the one that hangs, unless they may be waiting for it in turn. */
  protected stall(silentMs: number): string | undefined {
    const { timeoutMs } = this.#plan;
    const owed = [...this.owed.values()];
    const isInTool = owed.some(({ request }) => request.method === "mcp/message");
    const limitMs = isInTool ? Math.max(TOOL_TIMEOUT_MS, timeoutMs) : timeoutMs;
    if (owed.some(({ cancelledMs }) => cancelledMs !== undefined && Math.min(cancelledMs, silentMs) > timeoutMs))
      return `it did not stop within ${timeoutMs} ms of being cancelled`;
    if (silentMs <= limitMs) return undefined;
    if (this.peer.backPressure()) return `it read nothing for ${limitMs} ms`;
    const latest = [...this.awaited.values()].at(-1)?.number ?? 0;
    const ignored = owed.find(({ side, ageMs, number }) => side === "agent" && ageMs > limitMs && number > latest);
    const unanswered = this.awaited.size === 0 ? owed.at(-1) : ignored;
    return unanswered && `it did not answer ${unanswered.request.method} within ${limitMs} ms`;
  }

  #isOfOrphan(message: Message): boolean {
    if (this.#orphans.size === 0 || message.method !== "session/update") return false;
    return [...this.#orphans.values()].includes(sessionIdIn(message.params));
  }

  #isSuccessorsIntroduction({ id, error }: Response): boolean {
    return (
      !error &&
      this.#successorsIntroduction === undefined &&
      [...this.awaited.values()].some((it) => it.id === id && it.request.method === "initialize")
    );
  }

  #introduced({ params }: Request, response: Response): Response {
    const { id, error } = response;
    const problem = (words: string): Response =>
      failure(id, { code: ERRORS.internal, message: `${this.#plan.label} ${words}` });
    if (error?.code === ERRORS.methodNotFound || error?.code === ERRORS.invalidRequest)
      return problem(`does not take ${PROXY_INITIALIZE} (${error.message}). If it is an agent, name it with --agent.`);
    if (error) return response;
    if (!this.#successorsIntroduction)
      return problem(`answered ${PROXY_INITIALIZE} without sending initialize to its successor.`);
    this.#initialize = params;
    return response;
  }
}
