import { headline } from "../../text/display.ts";
import {
  type Deliver,
  type Message,
  type Notification,
  type Request,
  type Response,
  sessionIdIn,
} from "../json-rpc.ts";
import { fieldsOf } from "../symmacp.ts";
import { AGENT_DIED } from "../table/session-table.ts";
import { Hop } from "./hop.ts";
import type { PeerSurroundings } from "./peer.ts";
import { programChild } from "./program.ts";

const AGENT = "agent";
/** How long an agent may be silent about a request that needs neither its model nor its user. */
const SETUP_TIMEOUT_MS = 120_000;
const SETUP = /^initialize$|^session\/(new|load|resume|fork|close|set_\w+)$/;
const CANCEL_GRACE_MS = 5_000;

/** Somebody else's agent, as the end of the chain. The session table brings its sessions back after a death. */
export class OutsideAgent extends Hop {
  readonly #log: (line: string) => void;
  /** `initialize` and `authenticate`, which each new life needs again. */
  readonly #greetings = new Map<string, unknown>();
  /** The editor's terminals that it has not released, by their ids. */
  readonly #terminals = new Map<unknown, string | undefined>();

  constructor(argv: string[], toEditor: Deliver, around: PeerSurroundings) {
    const spec = programChild(AGENT, argv, around.supervisor.watchdog);
    super(`The agent "${headline(argv[0] ?? "", 200)}"`, spec, { toEditor, toAgent: () => {} }, around);
    this.#log = around.log;
  }

  fromEditor(message: Message): void {
    if (message.method === undefined) {
      const { request } = [...this.awaited.values()].find(({ id }) => id === message.id) ?? {};
      const { terminalId } = fieldsOf(message.result);
      if (request?.method === "terminal/create" && terminalId)
        this.#terminals.set(terminalId, sessionIdIn(request.params));
    }
    this.pass("editor", message);
  }

  protected async greet(): Promise<void> {
    for (const [method, params] of this.#greetings) if ((await this.ask(method, params)).error) break;
  }

  protected receive(message: Request | Notification): void {
    if (message.method === "terminal/release") this.#terminals.delete(fieldsOf(message.params).terminalId);
    this.emit("editor", message);
  }

  /** Agents do print the odd line of their own, and their editors skip it too. */
  protected garbage(line: string): void {
    this.#log(`${AGENT} printed: ${line}`);
  }

  protected answered({ method, params }: Request, response: Response): Response {
    if (!response.error && (method === "initialize" || method === "authenticate")) this.#greetings.set(method, params);
    if (!response.error && method === "logout") this.#greetings.delete("authenticate");
    return response;
  }

  protected mourn(): void {
    const { editor } = this.ports;
    for (const [terminalId, sessionId] of this.#terminals)
      editor.begin("terminal/release", { sessionId, terminalId }, () => {});
    this.#terminals.clear();
    editor.notify(AGENT_DIED, {});
  }

  protected stall(silentMs: number): string | undefined {
    for (const { request, ageMs, cancelledMs = 0 } of this.owed.values()) {
      if (cancelledMs > CANCEL_GRACE_MS) return `it did not stop within ${CANCEL_GRACE_MS} ms of being cancelled`;
      if (SETUP.test(request.method) && this.awaited.size === 0 && Math.min(silentMs, ageMs) > SETUP_TIMEOUT_MS)
        return `it did not answer ${request.method} within ${SETUP_TIMEOUT_MS} ms`;
    }
    return undefined;
  }
}
