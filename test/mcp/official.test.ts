/** Servers that other people wrote, through an ACP session. */
import { expect, test } from "@jest/globals";
import { choose } from "../support/editor.ts";
import { listening, official, startWithServers, stateless } from "../support/mcp.ts";
import { callsTool, says } from "../support/model.ts";

const capabilities = { elicitation: { form: {} } };
const fillsIn = (content) => () => ({ action: "accept", content });

test("the everything server works over all three transports", async () => {
  const [http, sse] = await Promise.all(["streamableHttp", "sse"].map((way) => listening(official("everything", way))));
  const { editor, model, workspace, use, status, becomes } = await startWithServers(
    { stdio: official("everything"), http: { url: `${http.url}/mcp` }, sse: { url: `${sse.url}/sse` } },
    { capabilities },
  );
  editor.handlers["elicitation/create"] = fillsIn({ name: "Ada" });

  for (const name of ["stdio", "http", "sse"]) {
    expect((await status())[name]).toMatchObject({ transport: name, status: "connected" });
    expect(await use(`${name}__get-sum`, { a: 2, b: 3 })).toBe("The sum of 2 and 3 is 5.");
    expect(JSON.parse(await use(`${name}__get-structured-content`, { location: "Chicago" }))).toHaveProperty(
      "humidity",
    );
    expect(await use(`${name}__get-roots-list`)).toContain(`file://${workspace.root}`);

    await use(`${name}__get-tiny-image`);
    expect(JSON.stringify(model.requests.at(-1).body.messages.at(-1))).toContain("data:image/png;base64,");
    expect(editor.toolCalls.at(-1).content.at(-1).content).toMatchObject({ type: "image", mimeType: "image/png" });

    const before = editor.messages.length;
    await use(`${name}__trigger-long-running-operation`, { duration: 0.1, steps: 2 });
    expect(JSON.stringify(editor.messages.slice(before))).toContain('"text":"1/2"');

    expect(await use(`${name}__trigger-elicitation-request`)).toContain("Name: Ada");
    expect(editor.received("elicitation/create").at(-1).message).toMatch(new RegExp(`^${name}: `));

    const { uri } = JSON.parse((await use(`${name}__read_resource`)).split("\n")[0]);
    expect(await use(`${name}__read_resource`, { uri })).toContain("Everything Server");

    await editor.prompt(`/mcp__${name}__args-prompt "New York" state=NY`);
    expect(model.requests.at(-1).messages.at(-1).text).toContain("New York, NY");
  }
  const { availableCommands } = editor.updates("available_commands_update").at(-1);
  expect(availableCommands.find(({ name }) => name === "mcp__sse__args-prompt").input.hint).toBe("<city> [state]");

  // A deploy: both come back on their ports, and know nothing of the sessions.
  for (const { child } of [http, sse]) child.kill("SIGKILL");
  await becomes("sse", "reconnecting");
  await Promise.all([
    listening(official("everything", "streamableHttp"), http.port),
    listening(official("everything", "sse"), sse.port),
  ]);
  for (const name of ["http", "sse"]) expect(await use(`${name}__echo`, { message: "back" })).toBe("Echo: back");
});

test("tools ask on first use and follow rules, and sampling asks every time", async () => {
  const permissions = { allow: ["mcp__everything__*"], deny: ["mcp__memory__delete_entities"] };
  const { editor, model, workspace, use, home } = await startWithServers(
    {
      files: official("filesystem"),
      memory: { ...official("memory"), env: { MEMORY_FILE_PATH: "${HOME}/memory.jsonl" } },
      everything: official("everything"),
    },
    {
      args: [],
      dialect: "anthropic",
      files: { "note.txt": "Buy milk." },
      homeFiles: { "permissions.json": permissions },
    },
  );
  editor.handlers["session/request_permission"] = choose("allow_always");
  for (const _ of [1, 2])
    expect(await use("files__read_text_file", { path: workspace.path("note.txt") })).toBe("Buy milk.");
  expect(editor.approvals.map(({ toolCall }) => toolCall.title)).toEqual(["mcp__files__read_text_file"]);
  expect(await use("files__read_text_file", { path: home.path("mcp.json") })).toContain("Access denied");
  expect(editor.toolCalls.at(-1).status).toBe("failed");

  await use("memory__create_entities", { entities: [{ name: "Ada", entityType: "person", observations: [] }] });
  await use("memory__delete_entities", { entityNames: ["Ada"] });
  expect(await use("memory__read_graph")).toContain('"Ada"');

  const sample = callsTool("mcp__everything__trigger-sampling-request", { prompt: "Name a colour." });
  editor.handlers["session/request_permission"] = choose("allow_once");
  model.script = [sample, says("Teal.")];
  await editor.prompt("A private remark");
  expect(model.results.at(-1)).toContain("Teal.");
  expect(model.requests.at(-2).messages).toEqual([{ role: "user", text: expect.stringContaining("Name a colour.") }]);
  expect(editor.approvals.at(-1).toolCall.title).toContain("Let the MCP server everything ask");

  editor.handlers["session/request_permission"] = choose("reject_once");
  model.script = [sample];
  await editor.prompt();
  expect(model.results.at(-1)).toContain("rejected the sampling request");
});

test("a server of revision 2026-07-28 alone works over stdio and HTTP", async () => {
  const { url } = await listening(stateless("http"));
  const { editor, model, use } = await startWithServers({ stdio: stateless(), http: { url } }, { capabilities });
  editor.handlers["elicitation/create"] = fillsIn({ name: "Ada" });
  for (const name of ["stdio", "http"]) {
    expect(await use(`${name}__add`, { a: 2, b: 3 })).toBe("5");
    expect(await use(`${name}__greet`)).toBe("Hello, Ada.");
    expect(await use(`${name}__read_resource`)).toContain("note://one");
    expect(await use(`${name}__read_resource`, { uri: "note://one" })).toBe("A note.");
    await editor.prompt(`/mcp__${name}__plan`);
    expect(model.requests.at(-1).messages.at(-1).text).toContain("Make a plan.");
  }
});
