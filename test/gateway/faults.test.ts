import { describe, expect, test } from "@jest/globals";
import { DIALECTS, setUp, startCortex } from "../support/cortex.ts";
import { answersStatus, breaksOff, says, streams } from "../support/model.ts";
import { sse } from "../support/model-wire.ts";

const done = { stopReason: "end_turn" };
const capabilities = { session: { notices: {} } };
const briefly = { "retry-after-ms": "1" };

describe.each(DIALECTS)("with the %s dialect", (dialect) => {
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

  test("an image is sent again after a rate limit that names a vision model, and left out once it is refused", async () => {
    const limit = answersStatus(429, "Rate limit for the vision model: 5 images a minute", briefly);
    const { editor, model } = await startCortex({
      dialect,
      model: [limit, answersStatus(400, "Could not process image")],
    });
    expect(await editor.prompt([{ type: "image", mimeType: "image/png", data: "UElYRUxT" }])).toEqual(done);
    expect(model.requests[1].body).toEqual(model.requests[0].body);
    expect(JSON.stringify(model.requests[1].body)).toContain("UElYRUxT");
    expect(model.requests[2].messages[0].text).toContain("did not accept");
    expect(editor.text("agent_thought_chunk")).toContain("did not accept an image");
  });
});

test("a 429 is waited out for as long as it asks, and the user sees the wait", async () => {
  const { editor, model } = await startCortex({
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

test("a rate limit that was waited out leaves a dropped connection its own tries", async () => {
  const { editor } = await startCortex({ model: [...Array(7).fill(answersStatus(429, "Wait", briefly)), breaksOff()] });
  expect([await editor.prompt(), editor.text()]).toEqual([done, "Done."]);
});

test("a fault that does not pass ends the turn with its reason, and the next turn works", async () => {
  const { editor, model } = await startCortex();
  for (const [words, ...script] of [
    ["400: No such parameter", answersStatus(400, "No such parameter")],
    ["429: Quota", answersStatus(429, "Quota", { "retry-after": "7200" })],
    ["500: Oops", ...Array(6).fill(answersStatus(500, "Oops", briefly))],
    ["broke", ...Array(5).fill(breaksOff("x"))],
    ["not an event stream", answersStatus(200, "Welcome")],
  ]) {
    [model.script, model.requests] = [[...script], []];
    await expect(editor.prompt()).rejects.toMatchObject({ code: -32603, message: expect.stringContaining(words) });
    expect(model.requests).toHaveLength(script.length);
    expect(await editor.prompt()).toEqual(done);
  }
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
