/** The actor for one MCP server. Starting is connecting, and a lost connection is a crash. */
import { atMost, cancellation, Scope, type Signal, toAbortSignal, unlessCancelled } from "../../actors/cancellation.ts";
import { Failure, isFailure, messageOf } from "../../actors/failure.ts";
import type { Actor, ActorContext } from "../../actors/protocol.ts";
import { HOW_TO_KEEP_SECRETS } from "../../credentials/vault.ts";
import { headline } from "../../text/display.ts";
import { allPages, type Catalogue, catalogue } from "../catalogue.ts";
import { unsetNote } from "../definition.ts";
import { secretsIn } from "../masking.ts";
import {
  HUB,
  type HubProtocol,
  type McpRequest,
  type Progress,
  SERVER_ERROR,
  type ServerArgs,
  type ServerProtocol,
} from "../protocol.ts";
import { readStored } from "../secrets.ts";
import { connect } from "./connect.ts";
import type { Line } from "./line.ts";
import type { Peer } from "./peer.ts";
import { ServerLog } from "./server-log.ts";

const PING_MS = 3_000;
/** For other requests that are on their way to learn that they were refused too, and can be sent again. */
const SETTLE_MS = 500;
const MAX_ERROR_LENGTH = 2_000;

export const serverActor: Actor<ServerArgs, ServerProtocol> = async (args, context) => {
  const connection = new Connection(args, context);
  await connection.open();
  return {
    tasks: ["request"],
    handlers: {
      request: (request, { signal, emit }) => connection.request(request, signal, emit),
      check: () => connection.check(),
    },
    stop: () => connection.close(),
  };
};

class Connection {
  readonly #line: Line;
  readonly #crash: ActorContext["crash"];
  /** Aborts, with the cause, when the connection is lost. */
  readonly #alive: Scope;
  readonly #inFlight = new Set<Promise<unknown>>();
  #peer: Peer | undefined;
  #isOpen = false;
  #listing: Promise<void> = Promise.resolve();
  #checking: Promise<void> | undefined;
  #migrating: Promise<void> | undefined;
  #loginUrl: string | undefined;

  constructor(args: ServerArgs, { ref, signal, crash }: ActorContext) {
    this.#crash = crash;
    this.#alive = new Scope(signal);
    this.#line = {
      ...args,
      ref,
      signal,
      stored: {},
      log: new ServerLog(args.definition.name),
      lose: (cause) => void this.#lose(cause),
      report: async (news) => {
        if (news.type === "login") this.#loginUrl = news.url;
        await ref<HubProtocol>(HUB)
          .call("report", { id: args.id, news })
          .catch(() => {});
      },
    };
  }

  async open(): Promise<void> {
    const { connectTimeoutMs, definition, log } = this.#line;
    const scope = new Scope(this.#alive).expireIn(connectTimeoutMs, () =>
      this.#loginUrl
        ? new Failure(
            "auth",
            `It needs a login, and none came within ${connectTimeoutMs} ms. Run: cortex mcp login ${definition.name}`,
          )
        : new Failure("timeout", `It timed out: it did not connect within ${connectTimeoutMs} ms.`),
    );
    try {
      await unlessCancelled(this.#connect(), scope);
    } catch (error) {
      // A write to a server that has exited fails before its exit and its last words are known.
      if (isFailure(error, "not_sent"))
        await atMost(SETTLE_MS, unlessCancelled(new Promise(() => {}), scope)).catch(() => {});
      const cause = scope.aborted && !isFailure(error, "auth") ? cancellation(scope) : error;
      throw await this.#reportDown(messageOf(cause), isFailure(cause, "auth", "keychain"));
    } finally {
      scope.release();
    }
    this.#isOpen = true;
    log.event("connected");
  }

  async request(request: McpRequest, signal: Signal, emit: (progress: Progress) => Promise<void>): Promise<unknown> {
    if (this.#alive.aborted) throw new Failure("not_sent", cancellation(this.#alive).message);
    let isBehind = false;
    const onprogress = async ({ progress, total, message }: Progress): Promise<void> => {
      // Each report replaces the last, so one that would have to queue is dropped.
      if (isBehind) return;
      isBehind = true;
      await emit({ progress, total, message: message && headline(message, MAX_ERROR_LENGTH) });
      isBehind = false;
    };
    const answer = this.#send(request, signal, onprogress);
    this.#inFlight.add(answer);
    try {
      return await answer;
    } catch (error) {
      const text = this.#line.log.scrub(messageOf(error));
      if (isFailure(error, "not_sent")) void this.#lose(text);
      if (error instanceof Failure && error.code !== "network") throw new Failure(error.code, text);
      if (isAnswer(error)) throw new Failure(SERVER_ERROR, text);
      throw new Failure(
        "mcp",
        `${headline(text, MAX_ERROR_LENGTH)} The call's outcome is unknown, and it was not sent again.`,
      );
    } finally {
      this.#inFlight.delete(answer);
    }
  }

  /** Any answer is a sign of life, an error too. */
  check(): Promise<void> {
    const ping = async (peer: Peer): Promise<void> => {
      const scope = new Scope().expireIn(PING_MS, () => new Failure("timeout", "It has stopped answering."));
      const error = await this.#send(peer.ping, scope).then(
        () => undefined,
        (error) => error,
      );
      const isDead =
        error && !this.#loginUrl && (scope.aborted || !(isAnswer(error) || isFailure(error, "auth", "renewal")));
      scope.release();
      if (isDead) await this.#lose(messageOf(scope.reason ?? error));
      this.#checking = undefined;
    };
    if (this.#peer && this.#isOpen && !this.#alive.aborted) this.#checking ??= ping(this.#peer);
    return this.#checking ?? Promise.resolve();
  }

  async close(): Promise<void> {
    this.#alive.cancel();
    await Promise.all([this.#peer?.close(), this.#migrating]);
    this.#line.log.event("stopped");
    await this.#line.log.flushed();
  }

  async #connect(): Promise<void> {
    const line = this.#line;
    const { definition, log } = line;
    log.event(`connecting over ${definition.transport}`);
    line.stored = await readStored(definition).catch((error) => {
      if (!isFailure(error, "keychain")) throw error;
      throw new Failure(
        "keychain",
        `${error.message} This server's credentials are still in it: unlock it and reconnect. ${HOW_TO_KEEP_SECRETS}`,
      );
    });
    log.hide(...secretsIn(definition), ...Object.values({ ...line.stored.env, ...line.stored.headers }));
    this.#peer = await connect(line, {
      onListChanged: () => {
        if (this.#peer)
          this.#list(this.#peer).catch((error) => log.event(`could not list its tools again: ${messageOf(error)}`));
      },
      onError: (error) => {
        log.event(`error: ${error.message}`);
        // The SDK leaves a request open when the stream that was to carry its answer breaks.
        if (definition.transport !== "stdio") void this.check();
      },
    });
    await this.#list(this.#peer);
    if (line.mayMigrate && Object.keys({ ...definition.env, ...definition.headers }).length > 0)
      this.#migrating = this.#migrate();
  }

  async #migrate(): Promise<void> {
    const { definition, log } = this.#line;
    try {
      const moved = await (await import("../migration.ts")).migrate(definition, { consent: false });
      if (moved.length > 0) log.event(`moved ${moved.join(", ")} out of mcp.json`);
    } catch (error) {
      log.event(`its values stay in mcp.json: ${messageOf(error)}`);
    }
  }

  /** One after another, so that an older list never replaces a newer. */
  #list(peer: Peer): Promise<void> {
    const all = (key: "tools" | "prompts"): Promise<unknown[]> =>
      peer.capabilities[key]
        ? allPages(key, (params) => this.#send({ method: `${key}/list`, params }, this.#alive))
        : Promise.resolve([]);
    const list = async (): Promise<void> => {
      const [tools, prompts] = await Promise.all([all("tools"), all("prompts").catch(() => [])]);
      const { instructions, capabilities } = peer;
      const offered: Catalogue = catalogue.parse({
        tools,
        prompts,
        instructions,
        hasResources: Boolean(capabilities.resources),
      });
      await this.#line.report({ type: "catalogue", catalogue: offered });
    };
    this.#listing = this.#listing.then(list, list);
    return this.#listing;
  }

  async #send(request: McpRequest, signal: Signal, onprogress?: (progress: Progress) => void): Promise<unknown> {
    // The SDK never stops listening to a signal, and would later cancel a request that has long been answered.
    const scope = new Scope(signal);
    try {
      return await this.#peer?.request(request, { signal: toAbortSignal(scope), onprogress });
    } finally {
      scope.release();
    }
  }

  async #lose(cause: string): Promise<void> {
    if (this.#alive.aborted) return;
    this.#alive.cancel(new Failure("lost", cause));
    if (!this.#isOpen) return;
    // A process that has exited will answer nothing more.
    await atMost(this.#line.definition.transport === "http" ? SETTLE_MS : 0, Promise.allSettled(this.#inFlight));
    this.#crash(await this.#reportDown(cause, false));
  }

  async #reportDown(cause: string, needsUser: boolean): Promise<Failure> {
    const { definition, log, report } = this.#line;
    const summary = headline(log.scrub(cause), MAX_ERROR_LENGTH) + unsetNote(definition.unset);
    log.event(`${this.#isOpen ? "lost" : "could not connect"}: ${summary}`);
    await log.flushed();
    await report({
      type: "down",
      error: [summary, ...log.lastLines].join("\n"),
      wasConnected: this.#isOpen,
      needsUser,
    });
    return new Failure("mcp", summary);
  }
}

/** A JSON-RPC error from the server, by either SDK, as against a failure of the way there. */
function isAnswer(error: unknown): boolean {
  const { code } = Object(error);
  return typeof code === "number" && !/^(Streamable HTTP|SSE) error/.test(messageOf(error));
}
