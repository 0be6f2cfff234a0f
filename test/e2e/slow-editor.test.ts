import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "@jest/globals";
import { afterThisTest, startCortex } from "../support/cortex.ts";
import { chunk } from "../support/model-wire.ts";
import { eventually } from "../support/signal.ts";

/** Far more than the sockets, pipes and stream credits between the model and the editor hold together. */
const LIMIT_BYTES = 64 * 2 ** 20;
/** Polls in a row that find the model no further. */
const STILL_POLLS = 30;

test("an editor that stops reading stops the model, and gets every word once it reads again", async () => {
  const word = "x".repeat(16_000);
  let [sent, isEnough] = [0, false];
  const server = createServer(async (request, response) => {
    if (request.method === "GET") return response.end('{"data":[{"id":"endless","context_length":100000000}]}');
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (; !isEnough && sent < LIMIT_BYTES; sent += word.length)
      if (!response.write(chunk({ content: word }))) await once(response, "drain");
    response.end(chunk({}, "stop"));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterThisTest(() => void server.close());
  const { editor } = await startCortex({ env: { OPENAI_BASE_URL: `http://127.0.0.1:${server.address().port}` } });

  editor.process.stdout.pause();
  const reply = editor.prompt();
  let [before, stillFor] = [0, 0];
  await eventually(() => {
    [before, stillFor] = [sent, sent === before ? stillFor + 1 : 0];
    return editor.process.stdout.readableLength > word.length && stillFor >= STILL_POLLS;
  });
  expect(sent).toBeLessThan(LIMIT_BYTES);
  isEnough = true;
  editor.process.stdout.resume();
  expect([await reply, editor.text().length]).toEqual([{ stopReason: "end_turn" }, sent]);
});
