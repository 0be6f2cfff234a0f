import { cancellation } from "../actors/cancellation.ts";
import type { Neighbours } from "./conductor.ts";
import {
  failure,
  type Id,
  isRequest,
  type Message,
  type Request,
  type Response,
  rpcError,
  sessionIdIn,
  success,
} from "./json-rpc.ts";
import { fieldsOf } from "./symmacp.ts";

type OnResponse = (response: Response) => Response;

/** The bookkeeping of a link: which responses it waits for, and which messages must wait for those. */
export class Traffic {
  readonly #neighbours: Neighbours;
  readonly #handle: (message: Message) => void;
  readonly #awaited = new Map<Id, { onResponse: OnResponse; holding: string | undefined }>();
  /** Messages for a session that is being opened or closed. */
  readonly #held = new Map<string, Message[]>();

  /** `handle` gets the editor's messages. If it throws, a request is answered with that error. */
  constructor(neighbours: Neighbours, handle: (message: Message) => void) {
    this.#neighbours = neighbours;
    this.#handle = handle;
  }

  fromEditor(message: Message): void {
    if (message.method === "$/cancel_request" && this.#withdraw(fieldsOf(message.params).requestId)) return;
    const held = message.method === undefined ? undefined : this.#held.get(sessionIdIn(message.params) ?? "");
    try {
      if (held) held.push(message);
      else this.#handle(message);
    } catch (error) {
      if (isRequest(message)) this.#neighbours.toEditor(failure(message.id, rpcError(error)));
    }
  }

  /**
   * Sends a request on under its own id, so that `$/cancel_request` still finds it. The editor gets what
   * `onResponse` returns. Until then, other messages about the session `holding` wait.
   */
  forward(request: Request, onResponse: OnResponse, holding?: string): void {
    this.#await(request.id, onResponse, holding);
    this.#neighbours.toAgent(request);
  }

  /** The same, for a request that takes time to make ready. If `prepare` fails, that is the response. */
  forwardLater(
    { id }: Request,
    holding: string | undefined,
    prepare: () => Promise<{ request: Request; onResponse: OnResponse }>,
  ): void {
    this.#await(id, (response) => response, holding);
    prepare().then(
      ({ request, onResponse }) => {
        this.#awaited.set(id, { onResponse, holding });
        this.#neighbours.toAgent(request);
      },
      (error) => this.respond(failure(id, rpcError(error))),
    );
  }

  /** Answers a request with what `work` gives. Until then, other messages about the session `holding` wait. */
  serve({ id }: Request, holding: string | undefined, work: () => Promise<unknown>): Promise<void> {
    this.#await(id, (response) => response, holding);
    return work().then(
      (result) => this.respond(success(id, result)),
      (error) => this.respond(failure(id, rpcError(error))),
    );
  }

  respond(response: Response): void {
    const { onResponse, holding } = this.#awaited.get(response.id) ?? {};
    this.#awaited.delete(response.id);
    try {
      this.#neighbours.toEditor(onResponse ? onResponse(response) : response);
    } catch (error) {
      this.#neighbours.toEditor(failure(response.id, rpcError(error)));
    }
    if (holding === undefined) return;
    const held = this.#held.get(holding) ?? [];
    this.#held.delete(holding);
    for (const message of held) this.fromEditor(message);
  }

  #await(id: Id, onResponse: OnResponse, holding: string | undefined): void {
    this.#awaited.set(id, { onResponse, holding });
    if (holding !== undefined) this.#held.set(holding, []);
  }

  /** True if the request was still waiting here, and so is answered here. */
  #withdraw(requestId: unknown): boolean {
    for (const held of this.#held.values()) {
      const index = held.findIndex(({ id }) => id !== undefined && id === requestId);
      if (index < 0) continue;
      held.splice(index, 1);
      this.#neighbours.toEditor(failure(requestId as Id, rpcError(cancellation())));
      return true;
    }
    return false;
  }
}
