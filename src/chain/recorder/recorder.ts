/**
 * The first link. It writes down all that the editor is shown, before it is shown, whatever the agent is, and
 * serves load, list, delete and titles from that record. The agent needs only to resume, fork and close.
 */
import type { InitializeResponse, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { Scope } from "../../actors/cancellation.ts";
import type { SessionInfo } from "../../store/session-info.ts";
import { anyBlock, anyUpdate } from "../../store/transcript.ts";
import { headline } from "../../text/display.ts";
import type { Link, Neighbours } from "../conductor.ts";
import {
  ERRORS,
  isRequest,
  type Message,
  type Notification,
  paramsOf,
  type Request,
  type Response,
  sessionIdIn,
  success,
  withParams,
} from "../json-rpc.ts";
import { Port } from "../port.ts";
import { commandIn } from "../prompts.ts";
import { answerList } from "./listing.ts";
import { configIn, Recording, storedInfo } from "./recording.ts";
import { Traffic } from "./traffic.ts";
import { WIPE_COMMAND, wipe } from "./wipe.ts";

const MAX_TITLE_LENGTH = 500;

const aboutSession = z.object({ sessionId: z.string() });
const place = z.object({
  cwd: z.string(),
  additionalDirectories: z
    .array(z.string())
    .nullish()
    .transform((folders) => folders ?? undefined),
  systemPrompt: z.unknown().optional(),
});
const placedSession = aboutSession.extend(place.shape);
const prompting = aboutSession.extend({ prompt: z.array(anyBlock) });
const titling = aboutSession.extend({ title: z.string().trim().min(1, "must not be empty") });
const updating = z.object({ update: anyUpdate });
const anyResult = z.object({ configOptions: z.unknown().optional(), stopReason: z.string().optional() }).catch({});

export class Recorder implements Link {
  readonly #neighbours: Neighbours;
  readonly #traffic: Traffic;
  /** The open sessions, by the editor's id and by the agent's. */
  readonly #byEditorId = new Map<string, Recording>();
  readonly #byAgentId = new Map<string, Recording>();

  readonly #editor: Port;
  readonly #agent: Port;
  /** How each open session was opened, and the wipe that waits for its confirmation. */
  readonly #openedWith = new WeakMap<Recording, object>();
  readonly #wipes = new Map<string, { id: Request["id"]; scope: Scope }>();
  readonly #onErased: (sessionId: string) => void;

  /** `onErased` hears of each session that is wiped or deleted. */
  constructor(neighbours: Neighbours, onErased: (sessionId: string) => void = () => {}) {
    this.#onErased = onErased;
    this.#editor = new Port("recorder", neighbours.toEditor);
    this.#agent = new Port("recorder", neighbours.toAgent);
    this.#neighbours = neighbours;
    this.#traffic = new Traffic(neighbours, (message) => this.#handle(message));
  }

  fromEditor(message: Message): void {
    if (message.method === undefined && this.#editor.settle(message)) return;
    if (message.method === "session/cancel" || message.method === "session/close")
      this.#wipes.get(sessionIdIn(message.params) ?? "")?.scope.cancel();
    this.#traffic.fromEditor(message);
  }

  fromAgent(message: Message): void {
    if (message.method === undefined) {
      if (!this.#agent.settle(message)) this.#traffic.respond(message);
      return;
    }
    const recording = this.#byAgentId.get(sessionIdIn(message.params) ?? "");
    const update = message.method === "session/update" ? updating.safeParse(message.params).data?.update : undefined;
    if (recording && update && !recording.record(update)) return;
    const changes = { sessionId: recording?.sessionId, ...(update && { update: recording?.commands.passing(update) }) };
    this.#neighbours.toEditor(recording ? withParams(message, changes) : message);
  }

  /** Gives up every session, so that other processes can open them. */
  close(): void {
    for (const recording of this.#byEditorId.values()) this.#release(recording);
  }

  readonly #methods: Record<string, (request: Request) => void> = {
    initialize: (request) => this.#traffic.forward(request, withRecorderCapabilities),
    "session/new": (request) => this.#create(request, paramsOf(request, place)),
    "session/fork": (request) => this.#fork(request),
    "session/load": (request) => this.#reopen(request, { replay: true }),
    "session/resume": (request) => this.#reopen(request, { replay: false }),
    "session/prompt": (request) => this.#prompt(request),
    "session/close": (request) => this.#close(request),
    "session/delete": (request) => this.#delete(request),
    "session/set_title": (request) => this.#setTitle(request),
    "session/list": (request) => this.#neighbours.toEditor(success(request.id, answerList(request))),
    "session/set_config_option": (request) =>
      this.#traffic.forward(this.#forAgent(request), (response) => {
        this.#recordingFor(request)?.noteConfig(anyResult.parse(response.result).configOptions);
        return response;
      }),
  };

  #handle(message: Message): void {
    if (isRequest(message) && Object.hasOwn(this.#methods, message.method)) this.#methods[message.method]?.(message);
    else this.#neighbours.toAgent(message.method === undefined ? message : this.#forAgent(message));
  }

  #recordingFor({ params }: Request | Notification): Recording | undefined {
    return this.#byEditorId.get(sessionIdIn(params) ?? "");
  }

  #forAgent<M extends Request | Notification>(message: M): M {
    const recording = this.#recordingFor(message);
    return recording ? withParams(message, { sessionId: recording.info.agentSessionId }) : message;
  }

  #tell(sessionId: string, update: SessionUpdate): void {
    this.#neighbours.toEditor({ jsonrpc: "2.0", method: "session/update", params: { sessionId, update } });
  }

  #acquire(sessionId: string, info: SessionInfo): Recording {
    const recording = new Recording(sessionId, info, (update) => this.#tell(sessionId, update));
    this.#byEditorId.set(sessionId, recording);
    this.#byAgentId.set(info.agentSessionId, recording);
    return recording;
  }

  #release(recording: Recording): void {
    this.#byEditorId.delete(recording.sessionId);
    this.#byAgentId.delete(recording.info.agentSessionId);
    recording.close();
  }

  #create(request: Request, facts: Omit<SessionInfo, "agentSessionId">, fill?: (recording: Recording) => void): void {
    this.#traffic.forward(request, (response) => {
      const sessionId = sessionIdIn(response.result);
      if (sessionId === undefined) return response;
      const recording = this.#acquire(sessionId, { ...facts, agentSessionId: sessionId });
      this.#openedWith.set(recording, request.params as object);
      fill?.(recording);
      recording.describe({ config: configIn(anyResult.parse(response.result).configOptions) });
      return response;
    });
  }

  /** Needs no lock on the source, so a session that another process holds can be forked. */
  #fork(request: Request): void {
    const { sessionId, ...where } = paramsOf(request, placedSession);
    const source = storedInfo(sessionId);
    const facts = {
      ...where,
      systemPrompt: where.systemPrompt ?? source.systemPrompt,
      title: source.title,
      forkedFrom: sessionId,
    };
    this.#create(restoring(request, source), facts, (recording) => recording.copyFrom(sessionId, source));
  }

  #reopen(request: Request, { replay }: { replay: boolean }): void {
    const { sessionId, ...where } = paramsOf(request, placedSession);
    const wasOpen = this.#byEditorId.get(sessionId);
    const recording = wasOpen ?? this.#acquire(sessionId, storedInfo(sessionId));
    const onResponse = (response: Response): Response => {
      if (response.error) {
        if (!wasOpen) this.#release(recording);
        return response;
      }
      const updates = recording.recover({ replaying: replay });
      this.#openedWith.set(recording, request.params as object);
      recording.describe({ ...where, systemPrompt: where.systemPrompt ?? recording.info.systemPrompt });
      recording.noteConfig(anyResult.parse(response.result).configOptions);
      for (const update of updates) this.#tell(sessionId, update);
      return response;
    };
    this.#traffic.forward({ ...restoring(request, recording.info), method: "session/resume" }, onResponse, sessionId);
  }

  #prompt(request: Request): void {
    const { prompt } = paramsOf(request, prompting);
    const recording = this.#recordingFor(request);
    if (recording && commandIn(prompt)?.name === WIPE_COMMAND.name) {
      this.#wipe(request, recording);
      return;
    }
    const endTurn = recording?.beginTurn(prompt);
    const endHelp = commandIn(prompt)?.name === "help" ? recording?.commands.beginHelp() : undefined;
    this.#traffic.forward(this.#forAgent(request), (response) => {
      const more = endHelp?.();
      if (more && recording?.record(more)) this.#tell(recording.sessionId, more);
      const failed = response.error?.code === ERRORS.invalidParams ? "refused" : "error";
      endTurn?.(anyResult.parse(response.result).stopReason ?? failed);
      return response;
    });
  }

  #wipe(request: Request, recording: Recording): void {
    const { sessionId } = recording;
    const scope = new Scope();
    this.#wipes.set(sessionId, { id: request.id, scope });
    const reopening = (): unknown =>
      restoring({ ...request, params: this.#openedWith.get(recording) }, recording.info).params;
    const erase = (): void => {
      this.#erase(recording);
      this.#byAgentId.delete(recording.info.agentSessionId);
      recording.startAfresh();
      this.#byAgentId.set(sessionId, recording);
    };
    const ports = { editor: this.#editor, agent: this.#agent };
    this.#traffic.serve(request, sessionId, () =>
      wipe(sessionId, recording.info.agentSessionId, { ...ports, erase, reopening, signal: scope }).finally(() =>
        this.#wipes.delete(sessionId),
      ),
    );
  }

  #erase(recording: Recording): void {
    recording.erase();
    this.#onErased(recording.sessionId);
  }

  #close(request: Request, afterwards?: () => void): void {
    const recording = this.#recordingFor(request);
    const onResponse = (response: Response): Response => {
      if (!recording) return response;
      try {
        afterwards?.();
      } finally {
        this.#release(recording);
      }
      return success(response.id, response.result ?? {});
    };
    this.#traffic.forward({ ...this.#forAgent(request), method: "session/close" }, onResponse, recording?.sessionId);
  }

  #delete(request: Request): void {
    const { sessionId } = paramsOf(request, aboutSession);
    const erase = (recording: Recording): void => this.#erase(recording);
    const open = this.#byEditorId.get(sessionId);
    if (open) this.#close(request, () => erase(open));
    else {
      this.#holding(sessionId, erase);
      this.#neighbours.toEditor(success(request.id, {}));
    }
  }

  #setTitle(request: Request): void {
    const { sessionId, ...params } = paramsOf(request, titling);
    const title = headline(params.title, MAX_TITLE_LENGTH);
    this.#holding(sessionId, (recording) => recording.describe({ title, titleIsUsers: true }));
    if (this.#byEditorId.has(sessionId)) this.#tell(sessionId, { sessionUpdate: "session_info_update", title });
    this.#neighbours.toEditor(success(request.id, { title }));
  }

  /** Changes a session's record, taking its lock for that long if it is not open. */
  #holding(sessionId: string, change: (recording: Recording) => void): void {
    const open = this.#byEditorId.get(sessionId);
    const recording = open ?? this.#acquire(sessionId, storedInfo(sessionId));
    try {
      change(recording);
    } finally {
      if (!open) this.#release(recording);
    }
  }
}

/** The request as the agent needs it, with what the record remembers and the editor need not repeat. */
function restoring(request: Request, info: SessionInfo): Request {
  return withParams(request, {
    sessionId: info.agentSessionId,
    systemPrompt: paramsOf(request, place).systemPrompt ?? info.systemPrompt,
    configOptions: Object.entries(info.config ?? {}).map(([configId, value]) => ({ configId, value })),
  });
}

function withRecorderCapabilities(response: Response): Response {
  if (response.error) return response;
  const result = response.result as InitializeResponse;
  const sessionCapabilities = { ...result.agentCapabilities?.sessionCapabilities, list: {}, delete: {}, title: {} };
  return {
    ...response,
    result: { ...result, agentCapabilities: { ...result.agentCapabilities, loadSession: true, sessionCapabilities } },
  };
}
