/** A Snowflake account on loopback. It enforces Snowflake's own rules, and leaves the answers to a scripted model. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { gzipSync } from "node:zlib";
import { stringify } from "smol-toml";
import { afterThisTest, setUp } from "./cortex.ts";
import { API_KEY } from "./model.ts";
import { Signal } from "./signal.ts";
import { Logins, PAT, refuse, succeed } from "./snowflake-logins.ts";

const PAGE_ROWS = 2_000;
const ZIPPED = { "content-encoding": "gzip" };

function complaintAbout(isChat, body) {
  const forbidden = isChat && ["max_tokens", "store", "service_tier"].find((field) => field in body);
  if (forbidden) return `${forbidden} is not supported`;
  if ((body.max_tokens ?? body.max_completion_tokens) > 16_384) return "the output limit is 16384";
  if (!isChat && !body.model.startsWith("claude")) return "only Claude models are served here";
}

export class Account {
  readonly logins = new Logins();
  readonly changed = new Signal();
  port;
  /** Without a catalogue, only the statement lists the models. */
  hasCatalogue = true;
  listed = ["llama3.1-70b", "claude-4-sonnet", "claude-sonnet-4-6", "claude-opus-4-7", "openai-gpt-5.2"];
  outOfRegion = [];
  /** Answers that the next requests for inference get, as `[status, body]`. */
  errors = [];
  /** By SQL: `{columns, rows}`, `{error}` or `{endless: true}`. */
  results = {};
  /** Each with its `sql`, `role` and whether it was `cancelled`. */
  statements = [];
  #model;

  async start(model) {
    this.#model = model;
    const server = createServer((request, response) => this.#handle(request, response));
    await once(server.listen(0, "127.0.0.1"), "listening");
    this.port = server.address().port;
    afterThisTest(() => void server.close().closeAllConnections());
    return this;
  }

  /** A connection to this account. */
  connection(keys = { authenticator: "PROGRAMMATIC_ACCESS_TOKEN", token: PAT }) {
    return {
      account: "org-acme",
      user: "ada",
      role: "analyst",
      host: "127.0.0.1",
      port: this.port,
      protocol: "http",
      ...keys,
    };
  }

  async #handle(request, response) {
    const { headers, method } = request;
    const url = new URL(request.url, `http://${headers.host}`);
    const text = Buffer.concat(await request.toArray()).toString();
    const body = headers["content-type"]?.includes("form")
      ? Object.fromEntries(new URLSearchParams(text))
      : text && JSON.parse(text);
    const asked = { url, query: url.searchParams, headers, method, body };
    const { refusal, session } = this.logins.check(headers);
    const answer =
      this.logins.routes[url.pathname]?.(asked) ??
      this.#chunk(asked) ??
      refusal ??
      this.#sql(asked, session) ??
      this.#inference(asked);
    this.changed.fire();
    if (answer) {
      const [status, value, more = {}] = answer;
      const json = typeof value === "string" ? value : JSON.stringify(value);
      return response
        .writeHead(status, { "content-type": "application/json", ...more })
        .end(more === ZIPPED ? gzipSync(json) : json);
    }
    const keyed = {
      "anthropic-version": headers["anthropic-version"] ?? "",
      "x-api-key": API_KEY,
      authorization: `Bearer ${API_KEY}`,
    };
    forward(this.#model.url + url.pathname.replace("/api/v2/cortex", ""), { method, headers: keyed }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    )
      .on("error", () => response.destroy())
      .end(text);
  }

  /** Undefined for a request that the model is to answer. */
  #inference({ url: { pathname }, method, body }) {
    if (pathname === "/api/v2/cortex/models" && this.hasCatalogue)
      return method === "GET" && body ? [200, { models: this.listed }] : [400, { message: "no body" }];
    if (!/^\/api\/v2\/cortex\/v1\/(messages|chat\/completions)$/.test(pathname)) return [404, { message: "Not found" }];
    const complaint = complaintAbout(pathname.endsWith("completions"), body);
    if (complaint) this.#model.complaints.push(complaint);
    if (complaint) return [400, { message: complaint }];
    if (!this.listed.includes(body.model) || this.outOfRegion.includes(body.model))
      return [400, { message: `unknown model "${body.model}"` }];
    if (body.tools && !/^(claude|openai)/.test(body.model)) return [400, { message: "tool calling is not supported" }];
    return this.errors.shift();
  }

  #begin(sql, role, id = randomUUID()) {
    const catalogue = {
      columns: ["name", "lifecycle_status"],
      rows: [...this.listed.map((name) => [name.toUpperCase(), "GA"]), ["CLAUDE-SONNET-9", "EOL"]],
    };
    const {
      columns = ["N"],
      rows = [["1"]],
      ...rest
    } = sql.startsWith("SHOW CORTEX") ? catalogue : (this.results[sql] ?? {});
    const pages = Array.from({ length: Math.ceil(rows.length / PAGE_ROWS) }, (_, n) =>
      rows.slice(n * PAGE_ROWS, (n + 1) * PAGE_ROWS),
    );
    this.statements.push({
      id,
      sql,
      role,
      cancelled: false,
      types: columns.map((name) => ({ name, type: "text" })),
      pages,
      total: rows.length,
      ...rest,
    });
    return id;
  }

  #chunk({ url, headers }) {
    const [, id, page] = /^\/storage\/(.+)\/(\d+)$/.exec(url.pathname) ?? [];
    if (!id) return undefined;
    if (headers.authorization || headers["x-storage-key"] !== id) return [403, {}];
    return [200, JSON.stringify(this.statements.find((run) => run.id === id).pages[page]).slice(1, -1), ZIPPED];
  }

  #sql({ url: { pathname: path, origin }, query, body }, session) {
    if (!path.startsWith(session ? "/queries/" : "/api/v2/statements")) return undefined;
    if (path === "/api/v2/statements")
      return [202, { code: "333334", statementHandle: this.#begin(body.statement, body.role) }];
    if (path === "/queries/v1/query-request") {
      const id = this.#begin(body.sqlText, session.role, query.get("requestId"));
      session.role = /^USE ROLE (\w+)/.exec(body.sqlText)?.[1] ?? session.role;
      return succeed({ getResultUrl: `/queries/${id}/result` }, "333334");
    }
    const run = this.statements.find(({ id }) => path.includes(id) || id === body.requestId);
    if (/cancel$|abort-request$/.test(path)) {
      run.cancelled = true;
      return succeed(null);
    }
    const { id, types, pages, total, error, endless } = run;
    if (session) {
      if (error) return refuse("002003", error);
      if (endless) return succeed({ getResultUrl: path }, "333333");
      const chunks = pages.slice(1).map((_, n) => ({ url: `${origin}/storage/${id}/${n + 1}` }));
      return succeed({
        rowtype: types,
        rowset: pages[0],
        total,
        chunks,
        chunkHeaders: { "x-storage-key": id },
        finalRoleName: session.role,
      });
    }
    if (error) return [422, { code: "002003", message: error, sqlState: "02000" }];
    if (endless) return [202, { code: "333334", statementHandle: id }];
    if (query.has("partition")) return [200, { data: pages[query.get("partition")] }, ZIPPED];
    return [
      200,
      {
        statementHandle: id,
        data: pages[0],
        resultSetMetaData: { numRows: total, rowType: types, partitionInfo: pages.map(() => ({})) },
      },
    ];
  }
}

/** `setUp`, with an account that the default connection leads to by `login`, and a browser that follows redirects. */
export async function setUpSnowflake({ login, settings = {}, ...options } = {}) {
  const homeFiles = { "settings.json": { credentials: { store: "file" }, ...settings } };
  const world = await setUp({ dialect: "none", homeFiles, ...options });
  const account = await new Account().start(world.model);
  const saveConnections = (tables) => world.user.write(".snowflake/connections.toml", stringify(tables));
  saveConnections({ default: account.connection(login) });
  world.user.write("browser", "#!/usr/bin/env node\nfetch(process.argv[2]);\n");
  chmodSync(world.user.path("browser"), 0o755);
  world.env.BROWSER = world.user.path("browser");
  const start = async (options?) => {
    const editor = await world.connect(options);
    await editor.open();
    return editor;
  };
  return { ...world, account, saveConnections, start };
}
