import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { answerTo, error, saidTo } from "../support/chain.ts";
import { startCortex } from "../support/cortex.ts";
import { choose } from "../support/editor.ts";
import { callsTool, says } from "../support/model.ts";

test("the date and the persona reach the model, leave its prefix alone, and are never shown", async () => {
  const { editor, model, connect, home } = await startCortex({
    env: { TZ: "Asia/Kathmandu" },
    homeFiles: { "settings.json": { persona: "pirate.md" } },
    model: [says("Arr.")],
  });
  await expect(editor.prompt("Too soon")).rejects.toMatchObject(error(/The persona .* no file .*pirate\.md/));
  home.write("pirate.md", "\ufeffTalk like a pirate.\r\n");
  await editor.prompt("One");
  const [, date, time] = /date="(.+)" time="(.+)"\/> Time zone: UTC\+05:45$/.exec(
    model.requests[1].body.messages.at(-1).content,
  );
  expect(Math.abs(Date.parse(`${date}T${time}+05:45`) - Date.now())).toBeLessThan(60_000);

  await editor.quit();
  const next = await connect();
  await next.open("load", { sessionId: editor.sessionId });
  await next.prompt("Two");
  expect(saidTo(model)).toEqual(["Talk like a pirate.", "Arr.", "One", "Done.", "Two"]);
  const [before, after] = model.requests.slice(1).map(({ body }) => body);
  expect({ ...after, messages: after.messages.slice(0, before.messages.length) }).toEqual(before);
  expect([editor.text(), next.text("user_message_chunk"), next.text()]).toEqual(["Done.", "Too soonOne", "Done.Done."]);
});

test.each([
  ["a slash command", { persona: "/greet Oslo" }, [expect.stringContaining("Greet Oslo."), "Done."]],
  [
    "a file of any name",
    { persona: "My Persona", proxies: { use: "Persona", grants: "Mode" } },
    ["Be\nbrief.", "Done."],
  ],
  ["a file that is empty so far", { persona: "empty.md" }, []],
])("a persona may be %s", async (_, settings, opening) => {
  const files = { "commands/greet.md": "Greet $ARGUMENTS.", "My Persona": "Be\r\nbrief.", "empty.md": "\n" };
  const { editor, model } = await startCortex({ homeFiles: { "settings.json": settings, ...files } });
  await editor.prompt("One");
  expect(saidTo(model)).toEqual([...opening, "One"]);
});

test("a tangent outlives a kill, is marked on load, is forgotten on return, and is wiped with its session", async () => {
  const { editor, model, connect, home } = await startCortex();
  const { sessionId } = editor;
  for (const prompt of ["Trunk", "/tangent", "Zebras"]) await editor.prompt(prompt);
  expect(saidTo(model)).toEqual(["Trunk", "Done.", "Zebras"]);
  editor.process.kill("SIGKILL");
  await editor.exited;

  const next = await connect();
  expect((await next.request("session/list", {})).sessions).toMatchObject([{ sessionId }]);
  await next.open("load", { sessionId });
  await next.prompt("More zebras");
  expect(saidTo(model)).toEqual(["Trunk", "Done.", "Zebras", "Done.", "More zebras"]);
  await next.set("mode", "plan");
  for (const prompt of ["/tangent", "Back"]) await next.prompt(prompt);
  expect(saidTo(model)).toEqual(["Trunk", "Done.", expect.stringMatching(/Plan mode is on.*Back$/s)]);
  const marks = next.updates("agent_message_chunk").flatMap(({ _meta }) => _meta?.symmacp.tangent ?? []);
  expect(marks).toEqual(["start", "end"]);

  await next.prompt("/wipe-session");
  expect(readdirSync(home.path("conversations"))).toEqual([`${sessionId}.info`]);
});

const TOUR = `# A <script>alert(1)</script> tour

[Click](javascript:alert(1)) ![](http://127.0.0.1:1/pixel)

\`\`\`comment a b.js "second"
The **second** line.
\`\`\``;
const files = { "a b.js": "first();\r\nsecond(</pre>);\r\n", ".env": "KEY=1\n" };
const presents = (markdown) => callsTool("present_walkthrough", { markdown });

test("a walkthrough's wrong anchors go back to the model, and a right one is shown and saved as a page", async () => {
  const wrong = ["a b.js:9", "gone.js:1", ".env:1", "../user:1", 'a b.js "("', "a b.js"];
  const { editor, model, workspace } = await startCortex({
    files,
    model: [presents(wrong.map((anchor) => `\`\`\`comment ${anchor}\nx\n\`\`\``).join("\n")), presents(TOUR)],
  });
  expect(await answerTo(editor, "/walkthrough")).toContain("no walkthrough yet");
  const shown = await answerTo(editor, "Show me");
  expect(model.results[0].split("\n").slice(1)).toEqual(
    ["lines 1 to 2", "no file", "secrets", "outside", "on lines 1, 2", "write it as"].map(expect.stringContaining),
  );
  expect(shown).toContain(`> **[a b.js:2](file://${workspace.root}/a%20b.js#L2)**\n> \n> The **second** line.`);
  expect([editor.approvals, editor.updates("agent_message_chunk").filter(({ _meta }) => _meta)]).toEqual([[], []]);

  workspace.write("walkthrough.html", "mine");
  expect(await answerTo(editor, "/walkthrough")).toContain("walkthrough-2.html");
  const page = workspace.read("walkthrough-2.html");
  expect(page).toContain('<mark data-line="2">second(&lt;/pre&gt;);</mark>');
  expect(page).not.toMatch(/<script|<img|href="javascript/);
});

test("a client that knows walkthroughs gets HTML and comments, and a terminal gets the code", async () => {
  const capabilities = { _meta: { symmacp: { walkthrough: true }, cortex: { quoteCode: true } } };
  const { editor, workspace } = await startCortex({ files, capabilities, model: [presents(TOUR)] });
  await editor.prompt();
  const [{ content, _meta }] = editor.updates("agent_message_chunk");
  const { html, comments } = _meta.symmacp.walkthrough;
  const comment = { path: workspace.path("a b.js"), line: 2, endLine: 2 };
  expect(comments).toEqual([{ id: "comment-1", ...comment, html: "<p>The <strong>second</strong> line.</p>\n" }]);
  expect(html).not.toMatch(/<script|<img|href="javascript/);
  expect(content.text).toContain("> ```js\n> second(</pre>);\n> ```");
  const { turns } = await editor.request("_symmacp/state", { sessionId: editor.sessionId });
  expect(turns[1].events).toMatchObject([{ type: "walkthrough", comments: [comment] }]);
});

test("an editor's many tools stay in a sub-session, whose approvals reach the user and which stops on cancel", async () => {
  const clientTools = Array.from({ length: 20 }, (_, index) => ({ name: `editor_${index}` }));
  const operation = callsTool("ide_operation", { request: "Rename go" });
  const { editor, model } = await startCortex({
    session: { _meta: { clientTools } },
    model: [operation, callsTool("editor_7"), says("Renamed it."), says("Done."), operation, callsTool("editor_7")],
  });
  const { sessionId } = editor;
  editor.handlers["_cortex/client_tool"] = () => ({ content: [] });
  editor.handlers["session/request_permission"] = choose("allow_once");
  expect(await answerTo(editor, "A secret plan")).toBe("Done.");
  const offered = model.requests.map(({ tools }) => tools.filter(({ name }) => name.startsWith("editor_")).length);
  expect([offered, model.results]).toEqual([[0, 20, 20, 0], ["Renamed it."]]);
  expect(JSON.stringify(model.requests[1].body)).not.toContain("secret plan");
  expect([...editor.approvals, ...editor.received("_cortex/client_tool")]).toMatchObject([
    { sessionId },
    { sessionId },
  ]);

  editor.handlers["session/request_permission"] = () => {
    editor.cancel();
    return new Promise(() => {});
  };
  expect(await editor.prompt()).toEqual({ stopReason: "cancelled" });
  await editor.until(() => editor.received("$/cancel_request").length > 0);
  expect((await editor.request("session/list", {})).sessions).toMatchObject([{ sessionId }]);
});
