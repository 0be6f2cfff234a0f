/** The model's words are noise. The wire format, the token counts and the errors are llama.cpp's own. */
import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "@jest/globals";
import { execa } from "execa";
import { DIALECTS, ROOT, startCortex } from "../../support/cortex.ts";
import { callsTool } from "../../support/model.ts";
import { eventually } from "../../support/signal.ts";

const WINDOW = 16_384;
const ANSWER_TOKENS = 24;
let [server, url] = [];

beforeAll(async () => {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  url = `http://127.0.0.1:${port}`;
  // A grammar makes the noise a sentence of known length that then ends, as a real model's answer does.
  const options = {
    model: join(ROOT, ".build/noise.gguf"),
    host: "127.0.0.1",
    port,
    "ctx-size": WINDOW,
    parallel: 1,
    "chat-template": "chatml",
    grammar: `root ::= [a-z]{${ANSWER_TOKENS}}`,
  };
  const args = Object.entries(options).flatMap(([name, value]) => [`--${name}`, String(value)]);
  server = execa(join(process.env.LLAMA_ENV, "bin/llama-server"), [...args, "--jinja"], {
    reject: false,
    stdio: "ignore",
  });
  await eventually(() =>
    fetch(`${url}/health`).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
});

afterAll(async () => {
  server.kill("SIGKILL");
  await server;
});

describe.each(DIALECTS)("the %s dialect against llama-server", (dialect) => {
  const variable = `${dialect.toUpperCase()}_BASE_URL`;

  test("completes two turns, with the server's model and token counts", async () => {
    const { editor } = await startCortex({ dialect, env: { [variable]: url } });
    for (const prompt of ["Hello", "Again"]) expect(await editor.prompt(prompt)).toEqual({ stopReason: "end_turn" });
    expect(editor.text()).toMatch(new RegExp(`^[a-z]{${2 * ANSWER_TOKENS}}$`));
    const [first, second] = editor.updates("usage_update");
    expect([first.size, second.used > first.used + ANSWER_TOKENS]).toEqual([WINDOW, true]);
    expect(JSON.stringify(await editor.open())).toContain(`${dialect}/noise.gguf`);
  });

  test("takes a history with a tool call and its result", async () => {
    const { editor, connect } = await startCortex({
      dialect,
      files: { a: "text" },
      model: [callsTool("read", { file_path: "a" })],
    });
    await editor.prompt();
    await editor.quit();
    const next = await connect({ env: { [variable]: url } });
    await next.open("resume", { sessionId: editor.sessionId });
    expect(await next.prompt()).toEqual({ stopReason: "end_turn" });
  });

  test("passes on the server's words when a prompt is too long", async () => {
    const { editor } = await startCortex({ dialect, env: { [variable]: url } });
    await expect(editor.prompt("x".repeat(WINDOW))).rejects.toMatchObject({
      message: expect.stringContaining("context size"),
    });
  });
});
