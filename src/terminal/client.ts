/** The agent, and the one session that is open in it. */
import { existsSync } from "node:fs";
import type {
  ClientContext,
  LoadSessionResponse,
  NewSessionRequest,
  SessionInfo,
} from "@agentclientprotocol/sdk/unstable";
import { atMost } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { AgentProcess } from "./agent-process.ts";
import type { TurnEnding } from "./agent-turns.ts";
import type { Connection, Listener, User } from "./connection.ts";
import type { Launch } from "./launch.ts";
import type { Category } from "./options.ts";
import { Session } from "./session.ts";

const LEAVE_MS = 1_000;
/** A pipe closes a moment before its process is known to have ended. */
const LAST_WORDS_MS = 200;

export type Observer = User & {
  changed: () => void;
  agentTurn: (ending?: TurnEnding) => void;
  /** The agent has ended unasked. The next request starts another. */
  lost: (reason: string) => void;
};

type Stored = Pick<SessionInfo, "sessionId" | "cwd">;

export type Opened = Connection & { sessionId: string };

export class Client {
  session: Session;
  /** Undefined while no agent is ready. */
  connection: Connection | undefined;
  readonly #launch: Launch;
  readonly #observer: Observer;
  #process: AgentProcess | undefined;
  #connecting: Promise<Connection> | undefined;
  #changes: Promise<void> = Promise.resolve();
  /** Whether the running agent has the session open. */
  #isAttached = false;
  /** A session whose past is being replayed, and which is shown once that is complete. */
  #loading: Session | undefined;
  #wantsPlan: boolean;

  constructor(launch: Launch, observer: Observer) {
    this.#launch = launch;
    this.#observer = observer;
    this.#wantsPlan = launch.plan ?? false;
    this.session = new Session(launch.cwd);
  }

  /** Starts the agent, unless it is running. */
  connect(): Promise<Connection> {
    this.#connecting ??= this.#start();
    return this.#connecting;
  }

  /** The session as the agent has it. It is opened first where it is new, or the agent is. */
  async opened(): Promise<Opened> {
    await this.#inTurn(async (agent) => {
      if (!this.#isAttached) await this.#attach(agent);
    });
    return { ...(await this.connect()), sessionId: this.session.id as string };
  }

  startNew(): Promise<void> {
    return this.#inTurn(async (agent) => {
      const before = this.#show(new Session(this.session.cwd));
      // In this order, or the MCP servers that the two share would stop and start again.
      await this.#attach(agent).finally(() => this.#leave(agent, before));
    });
  }

  /** `find` says which. Where that or the loading fails, the session that was open stays open. */
  resume(find: (agent: ClientContext) => Promise<Stored>): Promise<void> {
    return this.#inTurn(async (agent) => {
      const { sessionId, cwd } = await find(agent);
      if (sessionId === this.session.id) return;
      const session = Object.assign(new Session(this.#existing(cwd)), { id: sessionId, isUsed: true });
      this.#loading = session;
      const loaded = await agent.request("session/load", { ...this.#place(session.cwd), sessionId }).finally(() => {
        this.#loading = undefined;
      });
      session.transcript.endTurn();
      const before = this.#show(session);
      await this.#attached(agent, loaded);
      await this.#leave(agent, before);
    });
  }

  /** Goes on in a copy of a session, which may be open elsewhere. */
  fork({ sessionId, cwd }: Stored): Promise<void> {
    const place = this.#place(this.#existing(cwd));
    return this.resume(async (agent) => ({ ...(await agent.request("session/fork", { ...place, sessionId })), cwd }));
  }

  async configure(category: Category, value: string): Promise<void> {
    const opened = await this.opened();
    await this.session.options.choose(opened, category, value);
  }

  /** The next request waits for this, since the session may be given up, and then starts the agent again. */
  stop(): Promise<void> {
    const stopped = this.#stopAfter(this.#changes);
    this.#changes = stopped.catch(() => {});
    return stopped;
  }

  async #stopAfter(changes: Promise<void>): Promise<void> {
    if (this.connection) await atMost(LEAVE_MS, changes);
    const [process, agent] = [this.#process, this.connection?.agent];
    if (agent && !this.session.isUsed) await this.#leave(agent, this.session);
    this.#forget();
    await process?.stop();
  }

  async #start(): Promise<Connection> {
    const process = new AgentProcess(this.#launch.agent);
    this.#process = process;
    void process.ended.then((reason) => {
      if (this.#process !== process) return;
      const wasConnected = this.connection !== undefined;
      this.#forget();
      if (wasConnected) this.#observer.lost(reason);
    });
    const { connect } = await import("./connection.ts");
    this.connection = await connect(process, this.#launch.version, this.#listener()).catch(async (error) => {
      throw new Failure("no_agent", (await atMost(LAST_WORDS_MS, process.ended)) ?? error.message);
    });
    return this.connection;
  }

  #forget(): void {
    this.#process = this.#connecting = this.connection = undefined;
    this.#isAttached = false;
  }

  #listener(): Listener {
    const { approve, elicit, changed, agentTurn } = this.#observer;
    return {
      approve,
      elicit,
      agentTurn: (sessionId, ending) => sessionId === this.session.id && agentTurn(ending),
      update: (sessionId, update) => {
        // An agent may speak of a new session before it has said the id.
        [this.#loading, this.session].find((it) => it && (it.id ?? sessionId) === sessionId)?.apply(update);
        changed();
      },
    };
  }

  /** One change of session at a time, and a prompt that is typed meanwhile goes to the session that comes of it. */
  #inTurn(change: (agent: ClientContext) => Promise<void>): Promise<void> {
    const changed = this.#changes.then(async () => change((await this.connect()).agent));
    this.#changes = changed.catch(() => {});
    return changed;
  }

  async #attach(agent: ClientContext): Promise<void> {
    const { session } = this;
    const place = this.#place(session.cwd);
    if (session.id && session.isStored)
      return this.#attached(agent, await agent.request("session/resume", { ...place, sessionId: session.id }));
    const created = await agent.request("session/new", place);
    session.id = created.sessionId;
    await this.#attached(agent, created);
  }

  async #attached(agent: ClientContext, response: LoadSessionResponse): Promise<void> {
    const { options, id } = this.session;
    options.take(response);
    if (this.#wantsPlan) await options.choose({ agent, sessionId: id as string }, "mode", "plan");
    this.#wantsPlan = false;
    this.#isAttached = true;
    this.#observer.changed();
  }

  #existing(cwd: string): string {
    return existsSync(cwd) ? cwd : this.#launch.cwd;
  }

  #place(cwd: string): NewSessionRequest {
    return { cwd, mcpServers: [], _meta: this.#launch.sessionMeta };
  }

  /** Gives the session that was shown before. */
  #show(session: Session): Session {
    const before = this.session;
    before.transcript.endTurn();
    if (before.isUsed) before.transcript.add({ kind: "break" });
    this.session = session;
    this.#isAttached = false;
    return before;
  }

  async #leave(agent: ClientContext, session: Session): Promise<void> {
    const { id: sessionId, isUsed } = session;
    if (!sessionId) return;
    session.id = undefined;
    const leaving = agent.request(isUsed ? "session/close" : "session/delete", { sessionId });
    // An agent that cannot close a session gives it up when it ends.
    await atMost(LEAVE_MS, leaving).catch(() => {});
  }
}
