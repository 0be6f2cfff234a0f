/**
 * The link before the agent. It maps the chain's session ids, which never change, to the agent's, which may, and
 * makes any agent look like one that resumes, forks, takes history and gives its state.
 */
import { randomUUID } from "node:crypto";
import { Failure } from "../../actors/failure.ts";
import { isSessionId, unknownSession } from "../../store/files.ts";
import { withAgentCapabilities } from "../capabilities.ts";
import type { Link, Neighbours } from "../conductor.ts";
import { seedIn } from "../history.ts";
import { isRequest, type Message, type Notification, type Request, sessionIdIn, withParams } from "../json-rpc.ts";
import { Port } from "../port.ts";
import { answerIn, isConversation, updateIn } from "../prompts.ts";
import { unlessStorageFails } from "../recorder/keeper.ts";
import type { Records } from "../records.ts";
import { fieldsOf, SYMMACP, symmacpOf, withSymmacp } from "../symmacp.ts";
import { Traffic } from "../traffic.ts";
import { AgentSessions, type Opened } from "./agent-sessions.ts";
import { Binding, type Table, turnsIn } from "./binding.ts";
import { afterSetting, choicesIn, setsChoice, withoutBypass } from "./choices.ts";
import { OutsideTurns } from "./outside-turns.ts";

/** From the link that runs an outside agent, before it fails the requests that were open. */
export const AGENT_DIED = "_cortex/agent_died";

const SERVED = {
  sessionCapabilities: { resume: {}, fork: {}, close: {} },
  _meta: { symmacp: { agentTurns: true, history: true, state: true, bookmarks: true } },
};

export class SessionTable implements Link {
  readonly #editor: Port;
  readonly #table: Table;
  readonly #traffic: Traffic;
  readonly #bindings = new Map<string, Binding>();
  readonly #turns = new WeakMap<Binding, OutsideTurns>();
  #openings = 0;
  /** Notifications about a session whose opening the chain has not yet been told of. */
  readonly #early: Notification[] = [];

  constructor(neighbours: Neighbours, records: Records, { isOwn }: { isOwn: boolean }) {
    const agent = new AgentSessions(new Port("table", neighbours.toAgent), isOwn);
    this.#editor = new Port("table", neighbours.toEditor);
    this.#table = { agent, records, live: new Map(), opening: (work) => this.#opening(work) };
    this.#traffic = new Traffic(neighbours, (message) => this.#handle(message));
    records.onErased = (info) => {
      for (const { agent: name, agentSessionId } of [info, ...(info.owned ?? [])])
        if (name === agent.name) agent.delete(agentSessionId);
    };
  }

  fromEditor(message: Message): void {
    this.#traffic.fromEditor(message);
  }

  fromAgent(message: Message): void {
    const { agent, live } = this.#table;
    if (message.method === undefined) {
      if (!agent.port.settle(message)) this.#traffic.respond(message);
    } else if (message.method === AGENT_DIED) live.clear();
    else this.#towardsEditor(message);
  }

  #towardsEditor(message: Request | Notification): void {
    const { agent, live } = this.#table;
    const agentSessionId = sessionIdIn(message.params);
    const binding = live.get(agentSessionId ?? "");
    const update = updateIn(message);
    if (agentSessionId !== undefined && !isRequest(message)) {
      const replay = agent.replaying.get(agentSessionId);
      if (update && replay && isConversation(update)) {
        replay.updates++;
        replay.answers += answerIn(update);
        return;
      }
      if (this.#openings > 0 && !(binding && this.#bindings.has(binding.id))) {
        this.#early.push(message);
        return;
      }
      // A session that is set aside.
      if (binding && binding.agentSessionId !== agentSessionId) return;
    }
    if (binding && message.method === SYMMACP.turnStarted) binding.mayReplay = false;
    if (binding && update) {
      if (this.#turns.get(binding)?.passing(update) === false) return;
      if (update.sessionUpdate === "config_option_update") binding.noteChoices(choicesIn(update));
      if (update.sessionUpdate === "current_mode_update")
        binding.noteChoices(afterSetting(binding.choices, "session/set_mode", { modeId: update.currentModeId }));
    }
    this.#editor.send(
      binding && binding.id !== agentSessionId ? withParams(message, { sessionId: binding.id }) : message,
    );
  }

  #handle(message: Message): void {
    const { port } = this.#table.agent;
    if (message.method === undefined) {
      port.send(message);
      return;
    }
    const [method, params] = [message.method, fieldsOf(message.params)];
    const binding = this.#bindings.get(sessionIdIn(params) ?? "");
    if (!isRequest(message)) this.#notify(message, binding);
    else if (method === "initialize") this.#initialize(message);
    else if (method === "session/new") this.#open(message, undefined, () => this.#create(params));
    else if (method === "session/fork") this.#open(message, undefined, () => this.#fork(params));
    else if (method === "session/resume") this.#open(message, sessionIdIn(params), () => this.#resume(params, binding));
    else if (method === "session/load") this.#load(message);
    else if (binding) this.#request(message, binding);
    else if (method.startsWith("_symmacp/")) throw unknownSession(sessionIdIn(params) ?? "");
    else port.send(message);
  }

  #initialize(request: Request): void {
    this.#traffic.forward(request, (response) => {
      if (!response.error) this.#table.agent.meet(response.result);
      return withAgentCapabilities(response, SERVED);
    });
  }

  #notify(message: Notification, binding: Binding | undefined): void {
    const { method, params } = message;
    if (method === "session/cancel" && binding) this.#turns.get(binding)?.cancel();
    if (method === "$/cancel_request")
      for (const each of this.#bindings.values()) this.#turns.get(each)?.cancel(fieldsOf(params).requestId ?? null);
    if (method !== SYMMACP.wiped && (binding?.isAttached ?? true))
      this.#table.agent.port.send(forAgent(message, binding));
  }

  #request(request: Request, binding: Binding): void {
    const { agent } = this.#table;
    const { method, params } = request;
    const turns = this.#turns.get(binding);
    const serve = (work: () => Promise<unknown>): void => this.#open(request, binding.id, work);
    if (method === "session/close") serve(() => this.#close(binding));
    else if (method === SYMMACP.bookmark) serve(async () => ({ bookmark: await binding.bookmark() }));
    else if (method === SYMMACP.return) serve(() => binding.returnTo(fieldsOf(params).bookmark).then(() => ({})));
    else if (method === SYMMACP.state && !(agent.speaks("state") && binding.isAttached))
      serve(async () => ({ turns: turnsIn(binding.record), metadata: {} }));
    else if (method === "session/prompt" && turns)
      void this.#traffic.serve(request, undefined, () => turns.prompt(request));
    else if (!binding.isAttached) {
      serve(async () => {
        await binding.attach();
        return this.#noting(request, binding, await agent.port.request(method, forAgent(request, binding).params));
      });
    } else if (!setsChoice(method)) agent.port.send(forAgent(request, binding));
    else {
      this.#traffic.forward(forAgent(request, binding), (response) => {
        if (!response.error) this.#noting(request, binding, response.result);
        return response;
      });
    }
  }

  #noting({ method, params }: Request, binding: Binding, result: unknown): unknown {
    if (setsChoice(method))
      binding.noteChoices({ ...afterSetting(binding.choices, method, params), ...choicesIn(result) });
    return result;
  }

  /** Serves a request that may open a session of the agent's. No update of that session comes before the response. */
  #open(request: Request, holding: string | undefined, work: () => Promise<unknown>): void {
    void this.#opening(this.#traffic.serve(request, holding, work));
  }

  #opening<T>(work: Promise<T>): Promise<T> {
    this.#openings++;
    return work.finally(() => {
      this.#openings--;
      for (const message of this.#early.splice(0)) this.#towardsEditor(message);
    });
  }

  /** Only under another conductor, since our recorder serves load itself. */
  #load(request: Request): void {
    this.#traffic.forward(request, (response) => {
      const agentSessionId = sessionIdIn(request.params) ?? "";
      if (!response.error)
        this.#add(agentSessionId, fieldsOf(request.params)).bind({ agentSessionId, result: fieldsOf(response.result) });
      return response;
    });
  }

  async #create(params: object): Promise<object> {
    const { parent: parentId } = symmacpOf(params);
    const parent = parentId === undefined ? undefined : this.#bindings.get(String(parentId));
    if (parentId !== undefined && !parent)
      throw new Failure("not_found", `The parent session "${parentId}" is not open.`);
    const turns = seedIn(params);
    const opened = await this.#table.agent.create(params, turns, parent?.choices ?? {});
    const binding = this.#add(this.#idFor(opened), params);
    binding.parent = parent;
    binding.isNew = true;
    binding.bind(opened, turns.length > 0 ? turns : undefined);
    return { sessionId: binding.id, ...opened.result };
  }

  async #fork(params: object): Promise<object> {
    const { agent, records } = this.#table;
    const sourceId = sessionIdIn(params) ?? "";
    const source = records.peek(sourceId);
    if (!source) throw unknownSession(sourceId);
    const { info } = source;
    const choices = withoutBypass(info.config);
    const copy = info.agent === agent.name ? await agent.fork(info.agentSessionId, params, choices) : undefined;
    const turns = copy && agent.isOwn ? [] : turnsIn(source);
    const opened = copy ?? (await agent.create(params, turns, choices));
    const binding = this.#add(this.#idFor(opened), params);
    binding.bind(opened, turns, copy && info.unsent);
    return { sessionId: binding.id, ...opened.result };
  }

  /** Another agent is not asked to open again what it has open. Ours is, so that it takes the new params. */
  async #resume(params: object, known: Binding | undefined): Promise<object> {
    const binding = known ?? this.#add(sessionIdIn(params) ?? "", params);
    binding.params = withSymmacp(params, { wiped: undefined });
    try {
      const choices = known || symmacpOf(params).wiped ? binding.choices : withoutBypass(binding.choices);
      if (this.#table.agent.isOwn || !binding.isAttached) await binding.attach(choices);
      return binding.opened;
    } catch (error) {
      if (!known) this.#bindings.delete(binding.id);
      throw error;
    }
  }

  async #close(binding: Binding): Promise<object> {
    const children = [...this.#bindings.values()].filter(({ parent }) => parent === binding);
    const turns = this.#turns.get(binding);
    turns?.cancel();
    if (turns && binding.isAttached)
      this.#table.agent.port.notify("session/cancel", { sessionId: binding.agentSessionId });
    await Promise.all([turns?.idle(), ...children.map((child) => this.#close(child))]);
    await binding.close();
    this.#bindings.delete(binding.id);
    return {};
  }

  #add(sessionId: string, params: object): Binding {
    const { agent } = this.#table;
    const binding = new Binding(sessionId, params, this.#table);
    this.#bindings.set(sessionId, binding);
    const show = (update: object): void => this.#editor.notify("session/update", { sessionId, update });
    if (!agent.isOwn) this.#turns.set(binding, new OutsideTurns(binding, agent.port, show));
    return binding;
  }

  /** The agent's own id wherever that can name our files too. */
  #idFor({ agentSessionId }: Opened): string {
    const { agent, records } = this.#table;
    const isFree =
      agent.isOwn ||
      (isSessionId(agentSessionId) &&
        agentSessionId.length >= 16 &&
        !unlessStorageFails(() => records.peek(agentSessionId)));
    return isFree ? agentSessionId : randomUUID();
  }
}

function forAgent<M extends Request | Notification>(message: M, binding: Binding | undefined): M {
  return binding && binding.agentSessionId !== binding.id
    ? withParams(message, { sessionId: binding.agentSessionId })
    : message;
}
