import type { Signal } from "../actors/cancellation.ts";
import { PROCESSES } from "../actors/processes.ts";
import type { ActorContext, ActorRef } from "../actors/protocol.ts";
import { GATEWAY, type GatewayProtocol, type Prefix } from "../gateway/protocol.ts";
import { qualifyModel, snowflakeAt, splitModel } from "../gateway/sources.ts";
import type { Offer } from "../mcp/attachment.ts";
import { namedTools } from "../mcp/toolset.ts";
import type { Policy } from "../permissions/judge.ts";
import { Project } from "../permissions/paths.ts";
import { readRules } from "../permissions/rules.ts";
import { pathOf } from "../store/files.ts";
import { readSnapshot } from "../store/history.ts";
import { BUILT_IN_TOOLS } from "../tools/built-in.ts";
import { editorTool } from "../tools/editor-tool.ts";
import { Files } from "../tools/files.ts";
import { mcpTool, type SendMcp } from "../tools/mcp-tool.ts";
import { BUILT_IN_NAMES } from "../tools/names.ts";
import { Shell } from "../tools/shell.ts";
import type { Tool } from "../tools/tool.ts";
import { Journal } from "./journal.ts";
import { ModelLine } from "./model-line.ts";
import { type Emit, ROUTER, type RouterProtocol, type Setup } from "./protocol.ts";
import { systemPrompt } from "./system-prompt.ts";
import { packToolbox, type Toolbox } from "./toolbox.ts";

/** Until the first answer has told the model's own. */
const USUAL_WINDOW = 128_000;

/** What follows from a setup, and stays the same until that changes. */
type Derived = { project: Project; system?: string; stock?: { servers: Offer[]; foreign: Tool[] }; packed?: Packed };
type Packed = { key: string; toolbox: Toolbox; prefix: Prefix };

export type Turn = { session: Session; signal: Signal; emit: Emit };

/** The parts of one session, wired together for its turns to use. */
export class Session {
  readonly id: string;
  readonly journal: Journal;
  readonly router: ActorRef<RouterProtocol>;
  readonly model: ModelLine;
  readonly shell: Shell;
  readonly files: Files;
  readonly outputFolder: string;
  window = USUAL_WINDOW;
  /** Where a conversation from Snowflake's CLI has been going, since its messages do not say. */
  readonly #firstProvider: string | undefined;
  readonly #gateway: ActorRef<GatewayProtocol>;
  #surveyed: { provider?: string; sql?: Tool } | undefined;
  #setup: Setup;
  #derived: Derived;

  constructor(setup: Setup, { ref }: ActorContext) {
    const { sessionId } = setup;
    this.id = sessionId;
    this.journal = new Journal(sessionId);
    this.router = ref(ROUTER);
    this.model = new ModelLine(ref(GATEWAY));
    this.outputFolder = pathOf(sessionId, "output");
    this.shell = new Shell(ref(PROCESSES), this.outputFolder);
    this.#gateway = ref(GATEWAY);
    const connection = this.journal.provider ? undefined : readSnapshot(sessionId)?.connection_name;
    this.#firstProvider = connection ? snowflakeAt(connection) : undefined;
    this.#setup = setup;
    this.#derived = this.#derive();

    const inEditor = (real: string, use: "read" | "write"): string | undefined =>
      this.#setup.editorFiles[use] ? this.#derived.project.editorPath(real) : undefined;
    this.files = new Files({
      readBuffer: async (real, signal) => {
        const path = inEditor(real, "read");
        return path && this.router.call("readFile", { sessionId, path }, { signal });
      },
      writeBuffer: async (real, content, signal) => {
        const path = inEditor(real, "write");
        if (path) await this.router.call("writeFile", { sessionId, path, content }, { signal });
        return path !== undefined;
      },
      lastSighting: (path) => this.journal.sightings.get(path),
      recordSighting: (path, sighting) => this.journal.note({ type: "saw", path, sighting }),
      commandRanAt: (timeMs) => this.shell.ranAt(timeMs),
    });
  }

  get setup(): Setup {
    return this.#setup;
  }

  /** With its provider. `auto` stays with the provider that the conversation has been going to. */
  get modelName(): string {
    const name = qualifyModel(this.#setup.model, this.journal.provider ?? this.#firstProvider);
    return qualifyModel(name, this.#surveyed?.provider);
  }

  /** Asks the gateway whether there is SQL, and where the model's name leads for as long as that is open. */
  async survey(signal: Signal): Promise<void> {
    const { provider = "snowflake" } = splitModel(this.modelName);
    if (this.#surveyed && provider !== "snowflake") return;
    const found = await this.#gateway.call("survey", { model: this.modelName }, { signal }).catch(() => undefined);
    if (!found) return;
    const { sqlAccount: account } = found;
    const sql = account
      ? (await import("../tools/sql-execute.ts")).sqlExecute(this.#gateway, { sessionId: this.id, account })
      : undefined;
    const hadSql = this.#surveyed?.sql;
    this.#surveyed = { provider: found.provider, sql };
    if (sql || hadSql) this.#derived = this.#derive();
  }

  configure(setup: Setup): void {
    const lasting = ({ mode: _mode, model: _model, ...rest }: Setup): string => JSON.stringify(rest);
    const changed = lasting(setup) !== lasting(this.#setup);
    this.#setup = setup;
    if (changed) this.#derived = this.#derive();
  }

  async policy(): Promise<Policy> {
    const rules = await readRules();
    return { rules, mode: this.#setup.mode, project: this.#derived.project, choices: this.journal.choices };
  }

  /** The tools, and the start of each request. The same objects for as long as their content is the same. */
  async equipment(): Promise<Packed> {
    const [derived, model, { window, journal }] = [this.#derived, this.modelName, this];
    const key = `${model} ${window} ${journal.toolChanges}`;
    if (derived.packed?.key === key) return derived.packed;
    derived.system ??= await systemPrompt(this.#setup, derived.project);
    derived.stock ??= await this.#foreignTools();
    const builtIn = [...BUILT_IN_TOOLS, ...(this.#surveyed?.sql ? [this.#surveyed.sql] : [])];
    const toolbox = packToolbox({ ...derived.stock, builtIn, window }, journal);
    const prefix = { model, system: derived.system + toolbox.instructions, tools: toolbox.offered };
    const known = derived.packed?.prefix;
    derived.packed = {
      key,
      toolbox,
      prefix: known && JSON.stringify(known) === JSON.stringify(prefix) ? known : prefix,
    };
    return derived.packed;
  }

  #derive(): Derived {
    const { cwd, additionalDirectories } = this.#setup;
    return { project: new Project(cwd, additionalDirectories, this.outputFolder) };
  }

  async #foreignTools(): Promise<Derived["stock"] & {}> {
    const { sessionId, editorTools, mcpRevision } = this.#setup;
    const servers = mcpRevision > 0 ? await this.router.call("mcpOffers", { sessionId }) : [];
    const send: SendMcp = (call, signal, onItem) =>
      this.router.call("mcpRequest", { sessionId, model: this.modelName, ...call }, { signal, onItem });
    const fromEditor = editorTools.map((offer) =>
      editorTool(offer, (call, signal) => this.router.call("callTool", { sessionId, ...call }, { signal })),
    );
    const named = namedTools(servers, [...BUILT_IN_NAMES, ...editorTools.map(({ name }) => name)]);
    return { servers, foreign: [...fromEditor, ...named.map((tool) => mcpTool(tool, send))] };
  }
}
