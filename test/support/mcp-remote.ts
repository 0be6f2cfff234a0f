/** The unruly server over Streamable HTTP, and an authorization server that enforces OAuth 2.1 in front of it. */
import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { afterThisTest } from "./cortex.ts";
import { Signal } from "./signal.ts";
import { Unruly } from "./unruly.ts";

class Loopback {
  url = "";
  #server;

  /** After a stop, on the same port. */
  async start() {
    this.#server = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray()).toString();
      const json = (status, value = {}, headers = {}) =>
        response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
      this.handle({ request, response, body, json, url: new URL(request.url, this.url) });
    });
    await once(this.#server.listen(this.url ? new URL(this.url).port : 0, "127.0.0.1"), "listening");
    this.url = `http://127.0.0.1:${this.#server.address().port}`;
    afterThisTest(() => this.stop());
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }
}

export class RemoteServer extends Loopback {
  sessions = new Map();
  /** What it answers for a session that it does not know. */
  unknownSession = 404;
  /** The tools that were called, and cancellations. */
  events = [];
  headers = [];
  goodbyes = 0;
  readonly changed = new Signal();

  constructor({ traits = {}, authority } = {}) {
    super();
    Object.assign(this, { traits, authority });
  }

  get entry() {
    return { url: `${this.url}/mcp` };
  }

  handle({ request: { method, headers }, response, body, json, url }) {
    this.headers.push(headers);
    if (method === "DELETE") this.goodbyes++;
    if (url.pathname === "/about")
      return json(200, { resource: this.entry.url, authorization_servers: [this.authority.url] });
    const challenge = { "www-authenticate": `Bearer resource_metadata="${this.url}/about"` };
    if (this.authority && !this.authority.accepts(headers.authorization, this.entry.url))
      return json(401, {}, challenge);
    if (method !== "POST") return json(405);
    const message = JSON.parse(body);
    const id = message.method === "initialize" ? this.#newSession() : headers["mcp-session-id"];
    const session = this.sessions.get(id);
    if (!session) return json(this.unknownSession, { error: { message: "No valid session ID" } }, challenge);
    if (!message.method || message.id === undefined) response.writeHead(202).end();
    else response.writeHead(200, { "content-type": "text/event-stream", "mcp-session-id": id }).flushHeaders();
    void session.receive(message, (out) => response[out.method ? "write" : "end"](`data: ${JSON.stringify(out)}\n\n`));
  }

  #newSession() {
    const id = randomUUID();
    this.sessions.set(id, new Unruly(this.traits, (event) => this.events.push(event) && this.changed.fire()));
    return id;
  }
}

export class Authority extends Loopback {
  /** Registered clients by id. */
  clients = new Map();
  /** The query of each visit to the consent page. */
  consents = [];
  refreshes = 0;
  lifeSeconds = 3600;
  isDown = false;
  /** New tokens are sent only once this has resolved. */
  held = Promise.resolve();
  /** Put over what it sends the browser back with, and over its metadata. */
  answer = {};
  claims = {};
  accessTokens = new Map();
  refreshTokens = new Map();
  #codes = new Map();

  accepts(authorization = "", resource) {
    const grant = this.accessTokens.get(authorization.replace("Bearer ", ""));
    return grant !== undefined && grant.resource === resource;
  }

  handle({ response, body, json, url }) {
    if (url.pathname === "/.well-known/oauth-authorization-server") return json(200, this.#metadata());
    if (url.pathname === "/register") {
      const client = { ...JSON.parse(body), client_id: randomUUID() };
      this.clients.set(client.client_id, client);
      return json(201, client);
    }
    if (url.pathname === "/authorize") return this.#authorize(Object.fromEntries(url.searchParams), response, json);
    if (url.pathname !== "/token") return json(404);
    if (this.isDown) return json(503);
    const form = Object.fromEntries(new URLSearchParams(body));
    const grant = form.grant_type === "refresh_token" ? this.#refresh(form) : this.#redeem(form);
    if (!grant || grant.client_id !== form.client_id) return json(400, { error: "invalid_grant" });
    const tokens = { access_token: `access-${randomUUID()}`, refresh_token: `refresh-${randomUUID()}` };
    this.accessTokens.set(tokens.access_token, grant);
    this.refreshTokens.set(tokens.refresh_token, grant);
    return this.held.then(() => json(200, { ...tokens, token_type: "Bearer", expires_in: this.lifeSeconds }));
  }

  #metadata() {
    return {
      issuer: this.url,
      authorization_endpoint: `${this.url}/authorize`,
      token_endpoint: `${this.url}/token`,
      registration_endpoint: `${this.url}/register`,
      response_types_supported: ["code"],
      code_challenge_methods_supported: ["S256"],
      token_endpoint_auth_methods_supported: ["none"],
      ...this.claims,
    };
  }

  #authorize(query, response, json) {
    const isKnown = this.clients.get(query.client_id)?.redirect_uris.includes(query.redirect_uri);
    if (!isKnown || query.code_challenge_method !== "S256") return json(400, { error: "invalid_request" });
    const code = randomUUID();
    this.consents.push(query);
    this.#codes.set(code, query);
    const answer = new URLSearchParams({ code, state: query.state, ...this.answer });
    return response.writeHead(302, { location: `${query.redirect_uri}?${answer}` }).end();
  }

  #redeem({ code, code_verifier: verifier = "", redirect_uri: redirect }) {
    const grant = this.#codes.get(code);
    this.#codes.delete(code);
    const challenge = createHash("sha256").update(verifier).digest("base64url");
    return grant?.code_challenge === challenge && grant.redirect_uri === redirect && grant;
  }

  /** A refresh token is good once. A second use looks like theft, and ends every login. */
  #refresh({ refresh_token: token }) {
    const grant = this.refreshTokens.get(token);
    this.refreshes++;
    if (!this.refreshTokens.delete(token)) this.revokeAll();
    return grant;
  }

  revokeAll() {
    this.accessTokens.clear();
    this.refreshTokens.clear();
  }
}
