import { cancellation, onAbort, type Signal } from "../actors/cancellation.ts";
import { type Deliver, type Id, type Request, type Response, RpcFailure } from "./json-rpc.ts";

/** One side of a link: the requests that it has sent that way, and who waits for each response. */
export class Port {
  readonly send: Deliver;
  readonly #prefix: string;
  readonly #awaited = new Map<Id, (response: Response) => void>();
  #requests = 0;

  /** `name` keeps the ids of this link's own requests apart from everybody else's. */
  constructor(name: string, send: Deliver) {
    this.#prefix = `${name}#`;
    this.send = send;
  }

  /** Sends somebody's request on under its own id, so that `$/cancel_request` still finds it. */
  forward(request: Request, onResponse: (response: Response) => void): void {
    this.#awaited.set(request.id, onResponse);
    this.send(request);
  }

  /** Sends a request of this link's own, and gives its id. */
  begin(method: string, params: unknown, onResponse: (response: Response) => void): Id {
    const id = this.#prefix + ++this.#requests;
    this.forward({ jsonrpc: "2.0", id, method, params }, onResponse);
    return id;
  }

  /** When `signal` aborts, the request is withdrawn and the wait ends. */
  request(method: string, params: unknown, signal?: Signal): Promise<unknown> {
    if (signal?.aborted) return Promise.reject(cancellation(signal));
    let unlisten: (() => void) | undefined;
    return new Promise((resolve, reject) => {
      const id = this.begin(method, params, ({ result, error }) =>
        error ? reject(new RpcFailure(error)) : resolve(result),
      );
      unlisten = onAbort(signal, () => {
        this.cancel(id);
        reject(cancellation(signal));
      });
    }).finally(() => unlisten?.());
  }

  cancel(requestId: Id): void {
    if (this.#awaited.has(requestId)) this.notify("$/cancel_request", { requestId });
  }

  notify(method: string, params: unknown): void {
    this.send({ jsonrpc: "2.0", method, params });
  }

  /** False if this link does not wait for the response, which should then be passed on. */
  settle(response: Response): boolean {
    const onResponse = this.#awaited.get(response.id);
    this.#awaited.delete(response.id);
    onResponse?.(response);
    return onResponse !== undefined;
  }
}
