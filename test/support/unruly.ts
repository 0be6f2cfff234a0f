/** An MCP server that misbehaves on request. It uses no SDK, which would not let it. */
const text = (value) => ({ content: [{ type: "text", text: value }] });
const tool = (name, rest = {}) => ({ name, description: `Does ${name}.`, inputSchema: { type: "object" }, ...rest });

export const LONG_NAME = `a_very_${"long_".repeat(14)}name`;

const choice = (name) => ({ type: "object", properties: { [name]: { type: "string" } }, required: [name] });
const ODD_TOOLS = [
  tool(LONG_NAME),
  tool("files/read.all"),
  tool("files_read_all"),
  tool("either", { inputSchema: { oneOf: [choice("id"), choice("name")] } }),
  tool("schemaless", { inputSchema: undefined }),
  { description: "This one has no name." },
];

export class Unruly {
  #tools;
  #traits;
  #note;
  #asked = new Map();

  /** `traits`: odd, many, pages, mute. `note` hears of each call and cancellation. `more` are further tools. */
  constructor(traits, note, more = {}) {
    this.#traits = traits;
    this.#note = note;
    Object.assign(this.#handlers, more);
    const many = Array.from({ length: traits.many ? 1000 : 0 }, (_, index) => tool(`report_${index}`));
    if (traits.many) many[777] = tool("forecast", { description: "Tell tomorrow's weather." });
    this.#tools = [...Object.keys(this.#handlers).map((name) => tool(name)), ...(traits.odd ? ODD_TOOLS : []), ...many];
  }

  #handlers = {
    echo: ({ say = "echo" }) => text(say),
    hang: () => new Promise(() => {}),
    huge: () => text("€".repeat(400_000)),
    slow: ({ ms }) => new Promise((resolve) => setTimeout(resolve, ms, text("At last."))),
    refuse: () => Promise.reject({ code: -32602, message: "Not like that." }),
    grow: (_, send) => {
      this.#tools.push(tool("grown"));
      send({ method: "notifications/tools/list_changed" });
      return text("Grown.");
    },
    ask: async (_, send) => {
      const requestedSchema = { type: "object", properties: { name: { type: "string" } } };
      send({ id: "question", method: "elicitation/create", params: { message: "Who are you?", requestedSchema } });
      const { result, error } = await new Promise((resolve) => this.#asked.set("question", resolve));
      return text(JSON.stringify(result ?? error.message));
    },
  };

  async receive({ id, method, params = {}, ...rest }, write) {
    const send = (message) => write({ jsonrpc: "2.0", ...message });
    if (!method) return this.#asked.get(id)?.(rest);
    if (method === "notifications/cancelled") this.#note("cancelled");
    if (id === undefined || this.#traits.mute) return;
    try {
      send({ id, result: await this.#answer(method, params, send) });
    } catch (error) {
      send({ id, error });
    }
  }

  #answer(method, params, send) {
    const page = (key, items) => {
      const from = Number(params.cursor ?? 0);
      const to = this.#traits.pages ? from + 2 : items.length;
      return { [key]: items.slice(from, to), nextCursor: to < items.length ? String(to) : undefined };
    };
    const three = (make) => ["one", "two", "three"].map(make);
    switch (method) {
      case "initialize": {
        const capabilities = {
          tools: { listChanged: true },
          ...(this.#traits.pages && { prompts: {}, resources: {} }),
        };
        return { protocolVersion: "2024-11-05", capabilities, serverInfo: { name: "unruly", version: "1" } };
      }
      case "tools/list":
        return page("tools", this.#tools);
      case "prompts/list":
        return page(
          "prompts",
          three((name) => ({ name })),
        );
      case "resources/list":
        return page(
          "resources",
          three((name) => ({ name, uri: `unruly://${name}` })),
        );
      case "tools/call":
        this.#note(params.name);
        return this.#handlers[params.name]?.(params.arguments, send) ?? text(`${params.name} ran.`);
      default:
        throw { code: -32601, message: "Method not found" };
    }
  }
}
