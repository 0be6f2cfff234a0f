/** A web site on loopback, which can also stand in for the search services. */
import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { Signal } from "./signal.ts";

export const SEARCH_KEY = "search-key-0123456789";

export const html = (title, ...paragraphs) =>
  `<!doctype html><title>${title}</title><nav>Home Menu</nav><p>${paragraphs.join("<p>")}<script>track()</script>`;

export const json =
  (value, status = 200) =>
  (_, response) =>
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));

export const redirect = (location) => (_, response) => response.writeHead(302, { location }).end();

/** A PDF of one page with one line of text. */
export function pdf(line) {
  const content = `BT /F1 8 Tf 20 700 Td (${line}) Tj ET`;
  const objects = [
    "<</Type/Catalog/Pages 2 0 R>>",
    "<</Type/Pages/Kids[3 0 R]/Count 1>>",
    "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F1 5 0 R>>>>>>",
    `<</Length ${content.length}>>\nstream\n${content}\nendstream`,
    "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
  ];
  let file = "%PDF-1.4\n";
  let table = "xref\n0 6\n0000000000 65535 f \n";
  for (const [index, object] of objects.entries()) {
    table += `${String(file.length).padStart(10, "0")} 00000 n \n`;
    file += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  return Buffer.from(`${file}${table}trailer\n<</Size 6/Root 1 0 R>>\nstartxref\n${file.length}\n%%EOF\n`);
}

export class Site {
  url = "";
  host = "";
  /** By path: the text of a page, the bytes of a PDF, or a handler, which also gets the query's parameters. */
  routes;
  /** The paths that were asked for, in order. */
  requests = [];
  latencyMs = 0;
  readonly changed = new Signal();
  readonly #server = createServer((request, response) => this.#handle(request, response));

  constructor(routes = {}) {
    this.routes = routes;
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    this.host = `127.0.0.1:${this.#server.address().port}`;
    this.url = `http://${this.host}`;
    return this;
  }

  stop() {
    this.#server.close();
    this.#server.closeAllConnections();
  }

  count(path) {
    return this.requests.filter((asked) => asked === path).length;
  }

  /** Answers as SearXNG does, with the paths or URLs that `find` gives for a query. */
  searxng(find) {
    this.routes["/search"] = (request, response, { q, format }) => {
      if (format !== "json") return response.writeHead(403).end();
      const results = find(q).map((path) => ({ url: new URL(path, this.url).href, title: path, content: "A snippet" }));
      json({ query: q, results })(request, response);
    };
    return { services: ["searxng"], searxngUrl: this.url };
  }

  /** Answers as the four other services do, each with one result that is named after it. */
  otherServices() {
    const refuse = (response, status) => response.writeHead(status).end("{}");
    const posts =
      (item) =>
      (_, response, { site, filter }) => {
        if (!site) return refuse(response, 400);
        const items = [{ ...item, question_id: 7, body: filter === "withbody" ? item.body : undefined }];
        response.writeHead(200, { "content-encoding": "gzip" }).end(gzipSync(JSON.stringify({ items })));
      };
    Object.assign(this.routes, {
      "/res/v1/web/search": (request, response, { q }) => {
        if (!q || q.split(" ").length > 50) return refuse(response, 422);
        if (request.headers["x-subscription-token"] !== SEARCH_KEY) return refuse(response, 422);
        const result = { url: `${this.url}/brave`, title: "Brave", description: "<strong>Bold</strong> &amp; brave" };
        json({ web: { results: [result] } })(request, response);
      },
      "/search": async (request, response) => {
        if (request.method !== "POST") return refuse(response, 405);
        if (request.headers.authorization !== `Bearer ${SEARCH_KEY}`) return refuse(response, 401);
        if (!JSON.parse(Buffer.concat(await request.toArray())).query) return refuse(response, 400);
        json({ results: [{ url: `${this.url}/tavily`, title: "Tavily", content: "Plain" }] })(request, response);
      },
      "/w/api.php": (request, response, { action, list, srsearch, format }) => {
        if (!request.headers["user-agent"]) return refuse(response, 403);
        if (`${action} ${list} ${format}` !== "query search json" || !srsearch) return refuse(response, 200);
        json({ query: { search: [{ title: "Sea otter", snippet: "<span>Otter</span>" }] } })(request, response);
      },
      "/2.3/search/advanced": posts({ link: `${this.url}/q/7`, title: "Why won&#39;t it?", body: "<p>Asked</p>" }),
      "/2.3/questions/7/answers": posts({ body: "<p>Otters float, says the answer.</p>" }),
    });
    return { braveUrl: this.url, tavilyUrl: this.url, wikipediaUrl: this.url, stackexchangeUrl: this.url };
  }

  #handle(request, response) {
    const { pathname, searchParams } = new URL(request.url, this.url);
    this.requests.push(pathname);
    this.changed.fire();
    const route = this.routes[pathname];
    setTimeout(() => {
      if (route === undefined) return response.writeHead(404).end();
      if (typeof route === "function") return route(request, response, Object.fromEntries(searchParams));
      const type = Buffer.isBuffer(route) ? "application/pdf" : route.startsWith("<") ? "text/html" : "text/plain";
      response.writeHead(200, { "content-type": type }).end(route);
    }, this.latencyMs);
  }
}
