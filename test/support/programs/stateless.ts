/** A server that speaks only revision 2026-07-28: on stdio or, given `http`, on a port that it prints. */
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { acceptedContent, createMcpHandler, inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const text = (value) => ({ content: [{ type: "text", text: value }] });
const requestedSchema = z.object({ name: z.string() });

function factory() {
  const server = new McpServer({ name: "stateless", version: "1" });
  server.registerTool("add", { inputSchema: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) =>
    text(`${a + b}`),
  );
  server.registerTool("greet", { inputSchema: z.object({}) }, (_, { mcpReq }) => {
    const answer = acceptedContent(mcpReq.inputResponses, "who", requestedSchema);
    const who = inputRequired.elicit({ message: "Who are you?", requestedSchema });
    return answer ? text(`Hello, ${answer.name}.`) : inputRequired({ inputRequests: { who } });
  });
  server.registerResource("note", "note://one", {}, ({ href }) => ({ contents: [{ uri: href, text: "A note." }] }));
  server.registerPrompt("plan", {}, () => ({ messages: [{ role: "user", content: text("Make a plan.").content[0] }] }));
  return server;
}

if (process.argv[2] === "http") {
  const handler = createMcpHandler(factory, { legacy: "reject" });
  const server = createServer(async (request, response) => {
    const { method, headers, url } = request;
    const body = method === "POST" ? Buffer.concat(await request.toArray()) : undefined;
    const answer = await handler.fetch(new Request(`http://${headers.host}${url}`, { method, headers, body }));
    response.writeHead(answer.status, Object.fromEntries(answer.headers)).flushHeaders();
    Readable.from(answer.body ?? []).pipe(response);
  });
  server.listen(Number(process.env.PORT), "127.0.0.1", () => process.stderr.write(`On port ${process.env.PORT}\n`));
} else serveStdio(factory, { legacy: "reject" });
