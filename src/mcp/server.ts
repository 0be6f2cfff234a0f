import { join } from "node:path";
import { cancellation, onAbort, Scope, type Signal } from "../actors/cancellation.ts";
import type { Child } from "../actors/child.ts";
import { type ChildSpec, DEFAULT_POLICY } from "../actors/child-spec.ts";
import { Failure, isFailure } from "../actors/failure.ts";
import type { ActorRef } from "../actors/protocol.ts";
import type { Supervisor } from "../actors/supervisor.ts";
import { type Catalogue, recall, remember } from "./catalogue.ts";
import { digest } from "./definition.ts";
import type { McpRequest, News, Progress, ServerArgs, ServerProtocol } from "./protocol.ts";
import { ToolClock, toolTimeoutMs } from "./tool-clock.ts";

/** A server that has failed is tried again at a prompt, but not at every one. */
const RETRY_AFTER_MS = 30_000;

export type Status = "connecting" | "connected" | "reconnecting" | "failed" | "not_started";

/** A session, as a server sees it. */
export type User = {
  changed: () => void;
  /** `urgent` is something that the user must act on. */
  tell: (text: string, urgent?: boolean) => void;
  callBack: (server: string, request: McpRequest, signal: Signal) => Promise<unknown>;
};

export type RequestOptions = { signal: Signal; onProgress?: (progress: Progress) => Promise<void> | void };

/** The supervisor's side of one server: all that must outlive its actor. */
export class Server {
  readonly args: ServerArgs;
  readonly users = new Set<User>();
  readonly startedMs = performance.now();
  /** From this connection or an earlier one, maybe of another day. */
  catalogue: Catalogue | undefined;
  error: string | undefined;
  readonly warnings = new Set<string>();
  /** Where the user is expected, while a login waits for them. */
  loginUrl: string | undefined;
  /** How long its first connect took, or took to fail. */
  connectMs: number | undefined;
  readonly #supervisor: Supervisor;
  readonly #child: Child;
  readonly #actor: ActorRef<ServerProtocol>;
  readonly #cacheKey: string;
  readonly #calls = new Set<{ user: User; clock: ToolClock }>();
  readonly #onState = new Set<() => void>();
  #hasConnected = false;
  #isHopeless = false;
  #failedMs = 0;

  constructor(args: ServerArgs, supervisor: Supervisor) {
    const { name, command, args: words, url, cwd } = args.definition;
    this.args = args;
    this.#supervisor = supervisor;
    this.#cacheKey = digest([name, command, words, url, cwd]);
    this.catalogue = recall(this.#cacheKey);
    this.#child = supervisor.add(this.#spec());
    this.#actor = supervisor.ref(args.id);
  }

  get status(): Status {
    const { state } = this.#child;
    if (state === "running") return "connected";
    if (state === "starting" || state === "restarting") return this.#hasConnected ? "reconnecting" : "connecting";
    return state === "failed" ? "failed" : "not_started";
  }

  /** Resolves once `test` holds, which is tried at each change. */
  until(test: () => boolean, signal: Signal): Promise<void> {
    return new Promise((resolve, reject) => {
      const look = (): void => {
        if (!signal.aborted && !test()) return;
        this.#onState.delete(look);
        queueMicrotask(() => unlisten());
        if (signal.aborted) reject(cancellation(signal));
        else resolve();
      };
      this.#onState.add(look);
      const unlisten = onAbort(signal, look);
      look();
    });
  }

  async request(user: User, request: McpRequest, { signal, onProgress }: RequestOptions): Promise<unknown> {
    const { name, timeout } = this.args.definition;
    const scope = new Scope(signal);
    const call = { user, clock: new ToolClock(scope, toolTimeoutMs(timeout), name) };
    if (this.loginUrl) call.clock.pause("login");
    this.#calls.add(call);
    const send = (): Promise<unknown> => this.#actor.call("request", request, { signal: scope, onItem: onProgress });
    try {
      return await send().catch(async (error) => {
        if (!isFailure(error, "not_sent")) throw error;
        await this.until(() => this.status !== "connected", scope);
        return send();
      });
    } catch (error) {
      if (isFailure(error, "timeout") && this.status === "connected")
        this.#actor.call("check", undefined).catch(() => {});
      if (isFailure(error, "actor_failed"))
        throw new Failure("mcp", `The MCP server ${name} has failed: ${this.error}`);
      if (!isFailure(error, "actor_died")) throw error;
      const outcome = "The call's outcome is unknown, and it was not sent again.";
      throw new Failure(
        "mcp",
        `The MCP server ${name} was lost during the call. ${outcome} ${this.error ?? ""}`.trim(),
      );
    } finally {
      this.#calls.delete(call);
      scope.release();
    }
  }

  /** Puts a server's question to the one session that can have caused it. */
  async callBack(request: McpRequest, signal: Signal): Promise<unknown> {
    const calls = [...this.#calls];
    const [user, ...others] = calls.length > 0 ? new Set(calls.map(({ user }) => user)) : this.users;
    if (!user || others.length > 0)
      throw new Failure("refused", "Several sessions share this server, and this cannot be tied to one.");
    for (const { clock } of calls) clock.pause(request);
    try {
      return await user.callBack(this.args.definition.name, request, signal);
    } finally {
      for (const { clock } of calls) clock.resume(request);
    }
  }

  hear(news: News): void {
    const { name } = this.args.definition;
    if (news.type === "catalogue") {
      if (JSON.stringify(news.catalogue) === JSON.stringify(this.catalogue)) return;
      this.catalogue = news.catalogue;
      void remember(this.#cacheKey, news.catalogue);
    } else if (news.type === "down") {
      this.error = news.error;
      this.#isHopeless = news.needsUser || (!news.wasConnected && !this.#hasConnected);
    } else if (news.type === "warning") {
      if (!this.warnings.has(news.text)) this.#tell(`MCP server ${name}: ${news.text}`);
      this.warnings.add(news.text);
    } else {
      this.#awaitLogin(news.url);
      if (news.url) this.#tell(loginAdvice(name, news.url, news.opened), !news.opened);
      if (news.url) this.args.login = { mayOpenBrowser: false, anew: false };
    }
    this.#changed();
  }

  /** Connects again now, as if for the first time. */
  reconnect(login = { mayOpenBrowser: true, anew: false }): void {
    this.args.login = login;
    this.#hasConnected &&= this.status !== "failed";
    this.#isHopeless = false;
    this.error = "It was reconnected on request.";
    void this.#child.restart();
  }

  /** `loggedInAtMs` is when a login for it was last stored, by any process. */
  retryIfDue(loggedInAtMs = 0): void {
    const isDue = Date.now() - this.#failedMs > RETRY_AFTER_MS || loggedInAtMs > this.#failedMs;
    if (this.status === "failed" && isDue) this.reconnect(this.args.login);
  }

  stop(): Promise<void> {
    return this.#supervisor.remove(this.args.id);
  }

  #spec(): ChildSpec {
    const isHopeless = (): boolean => this.#isHopeless;
    return {
      ...DEFAULT_POLICY,
      id: this.args.id,
      placement: { in: "process", entry: join(import.meta.dirname, "mcp.cjs"), shared: true },
      args: () => this.args,
      // A server that never connected will not on a second try either.
      get restart(): ChildSpec["restart"] {
        return isHopeless() ? "temporary" : "permanent";
      },
      budget: { restarts: 8, withinMs: 120_000 },
      backoff: { firstMs: 50, maxMs: 10_000 },
      // The actor keeps the connect timeout itself, and says more about the cause than the runtime could.
      startTimeoutMs: this.args.connectTimeoutMs + DEFAULT_POLICY.startTimeoutMs,
      shutdownMs: 800,
      onState: () => queueMicrotask(() => this.#stateChanged()),
    };
  }

  #stateChanged(): void {
    const { status } = this;
    if (status === "connected" || status === "failed")
      this.connectMs ??= Math.round(performance.now() - this.startedMs);
    if (this.#child.state !== "starting") this.#awaitLogin(undefined);
    if (status === "connected") [this.#hasConnected, this.error] = [true, undefined];
    else if (status !== "connecting") this.error ??= this.#child.status.lastError;
    if (status === "failed") {
      this.#failedMs = Date.now();
      this.#tell(`The MCP server ${this.args.definition.name} has failed: ${this.error}`);
    }
    this.#changed();
  }

  #awaitLogin(url: string | undefined): void {
    this.loginUrl = url;
    for (const { clock } of this.#calls) clock[url ? "pause" : "resume"]("login");
  }

  #tell(text: string, urgent?: boolean): void {
    for (const user of this.users) user.tell(text, urgent);
  }

  #changed(): void {
    for (const listener of [...this.#onState, ...[...this.users].map((user) => user.changed)]) listener();
  }
}

export function loginAdvice(name: string, url: string, opened = false): string {
  const how = opened ? "A browser has opened at" : `Run \`cortex mcp login ${name}\`, or open`;
  return `The MCP server ${name} needs a login. ${how} ${url}`;
}
