import { describe, expect, test } from "@jest/globals";
import { DIALECTS, setUp, startCortex } from "../support/cortex.ts";
import { answersStatus, breaksOff, says, streams } from "../support/model.ts";
import { sse } from "../support/model-wire.ts";

const done = { stopReason: "end_turn" };
const capabilities = { session: { notices: {} } };

describe.each(DIALECTS)("with the %s dialect", (dialect) => {
  test("a 429 is waited out for as long as it asks, and the user sees the wait", async () => {
    const { editor, model } = await startCortex({
      dialect,
      capabilities,
      model: [answersStatus(429, "Slow down", { "retry-after": "1" })],
    });
    expect(await editor.prompt()).toEqual(done);
    expect(editor.updates("notice").map(({ title }) => title)).toEqual([
      expect.stringMatching(/429: Slow down.*again in 1 s/),
    ]);
    expect(model.requests[1].atMs - model.requests[0].atMs).toBeGreaterThan(990);
    expect(editor.text()).toBe("Done.");
  });

  test("an error inside a stream that began well is tried again", async () => {
    const overloaded = sse({ type: "error", error: { type: "overloaded_error", message: "Overloaded" } });
    const { editor } = await startCortex({ dialect, model: [streams(overloaded)] });
    expect(await editor.prompt()).toEqual(done);
    expect([editor.text("agent_thought_chunk"), editor.text()]).toEqual([
      expect.stringContaining("Overloaded"),
      "Done.",
    ]);
  });

  test("a stream cut before any text starts again silently, and one cut after it is continued", async () => {
    const { editor, model } = await startCortex({
      dialect,
      model: [breaksOff(), breaksOff("The first "), says("and the rest.")],
    });
    expect(await editor.prompt("Q")).toEqual(done);
    expect(editor.text()).toBe("The first and the rest.");
    expect(model.requests.map(({ messages }) => messages.length)).toEqual([1, 1, 3]);
  });

  test("a wrong key gives the auth error, and the key reaches no message or file", async () => {
    const variable = `${dialect.toUpperCase()}_API_KEY`;
    const { editor, home } = await startCortex({ dialect, env: { [variable]: "sk-wrong-secret\n" } });
    await expect(editor.prompt()).rejects.toMatchObject({
      code: -32000,
      message: expect.stringContaining(`Check ${variable}`),
    });
    await editor.quit();
    expect(home.read("logs/cortex.log")).toContain("401");
    expect(JSON.stringify(editor.messages) + home.read("logs/cortex.log")).not.toContain("wrong-secret");
  });

  test("an image that the model refuses does not end the conversation", async () => {
    const { editor, model } = await startCortex({ dialect, model: [answersStatus(400, "Could not process image")] });
    expect(await editor.prompt([{ type: "image", mimeType: "image/png", data: "AAAA" }])).toEqual(done);
    expect(model.requests[1].messages[0].text).toContain("did not accept");
    expect(editor.text("agent_thought_chunk")).toContain("did not accept an image");
  });

  test("an image is sent again after a rate limit that names a vision model", async () => {
    const limit = answersStatus(429, "Rate limit for the vision model: 5 images a minute", { "retry-after-ms": "1" });
    const { editor, model } = await startCortex({ dialect, model: [limit] });
    expect(await editor.prompt([{ type: "image", mimeType: "image/png", data: "UElYRUxT" }])).toEqual(done);
    expect(model.requests[1].body).toEqual(model.requests[0].body);
    expect(JSON.stringify(model.requests[1].body)).toContain("UElYRUxT");
  });
});

test("keep-alives do not count as progress", async () => {
  const stalled = { ...says("Then "), keepAliveMs: 20 };
  const { editor } = await startCortex({
    homeFiles: { "settings.json": { model: { idleTimeoutMs: 300 } } },
    model: [stalled],
  });
  expect(await editor.prompt()).toEqual(done);
  expect(editor.text()).toBe("Then Done.");
});

test("cancel ends a back-off", async () => {
  const { editor } = await startCortex({ capabilities, model: [answersStatus(503, "Down", { "retry-after": "200" })] });
  const reply = editor.prompt();
  await editor.until(() => editor.updates("notice").length);
  editor.cancel();
  expect(await reply).toEqual({ stopReason: "cancelled" });
});

test.each([
  ["a refusal", [answersStatus(400, "No such parameter")], "400: No such parameter"],
  ["a wait of hours", [answersStatus(429, "Quota", { "retry-after": "7200" })], "429: Quota"],
  ["a server that stays busy", Array(6).fill(answersStatus(500, "Oops", { "retry-after-ms": "1" })), "500: Oops"],
  ["an answer that keeps breaking off", Array(5).fill(breaksOff("x")), "broke"],
  ["a page that is no event stream", [answersStatus(200, "Welcome")], "not an event stream"],
])("%s ends the turn with its reason, and the next turn works", async (_, script, words) => {
  const { editor, model } = await startCortex({ model: script });
  await expect(editor.prompt()).rejects.toMatchObject({ code: -32603, message: expect.stringContaining(words) });
  expect(model.requests).toHaveLength(script.length);
  expect(await editor.prompt()).toEqual(done);
});

test("a model that cannot be reached is named, without the password in its address", async () => {
  const { connect, model } = await setUp();
  model.stop();
  const editor = await connect({ env: { OPENAI_BASE_URL: model.url.replace("//", "//user:hunter2@") } });
  await editor.open();
  const { message } = await editor.prompt().catch((error) => error);
  expect(message).toMatch(`Cannot reach ${model.url}/v1 (connect ECONNREFUSED`);
  expect(message).toMatch("OPENAI_BASE_URL");
});
