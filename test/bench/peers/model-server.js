// A scripted model server on loopback: OpenAI chat completions, OpenAI Responses,
// Anthropic messages and Gemini generateContent.
//
// `script(request)` gets { path, raw, tools } and returns one of
//   { deltas: string[], everyMs?, stall? }   text; `stall` leaves the stream open at the end
//   { call: { name, namespace?, args } }     one tool call
//   undefined                                a side request (a title, a summary): answered "ok"
import { once } from "node:events";
import { createServer } from "node:http";
import { sleep } from "./acp-client.js";

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const event = (type, rest) => `event: ${type}\n${data({ type, ...rest })}`;

// Each dialect turns a reply into { head, delta(text), tail } and, for non-streaming requests, `whole`.
function chat({ call, text, id, model }) {
  const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
  const base = { id: `chatcmpl-${id}`, created: 1, model };
  const chunk = (delta, finish_reason = null, rest) =>
    data({ ...base, object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }], ...rest });
  const tool_calls = call && [
    {
      index: 0,
      id: `call_${id}`,
      type: "function",
      function: { name: call.name, arguments: JSON.stringify(call.args) },
    },
  ];
  const finish_reason = call ? "tool_calls" : "stop";
  const message = { role: "assistant", content: text, tool_calls };
  return {
    head: chunk({ ...message, content: "" }),
    delta: (content) => chunk({ content }),
    tail: `${chunk({}, finish_reason, { usage })}data: [DONE]\n\n`,
    whole: { ...base, object: "chat.completion", choices: [{ index: 0, message, finish_reason }], usage },
  };
}

function responses({ call, text, id, model }) {
  const item = call
    ? {
        type: "function_call",
        id: `fc_${id}`,
        call_id: `call_${id}`,
        name: call.name,
        namespace: call.namespace,
        arguments: JSON.stringify(call.args),
      }
    : {
        type: "message",
        id: `msg_${id}`,
        role: "assistant",
        content: [{ type: "output_text", text, annotations: [] }],
      };
  const base = { id: `resp_${id}`, object: "response", created_at: 1, model };
  const usage = { input_tokens: 100, output_tokens: 10, total_tokens: 110 };
  const whole = { ...base, status: "completed", output: [item], usage };
  return {
    head:
      event("response.created", { response: { ...base, status: "in_progress", output: [] } }) +
      event("response.output_item.added", {
        output_index: 0,
        item: { ...item, ...(call ? { arguments: "" } : { content: [] }) },
      }),
    delta: (delta) =>
      event("response.output_text.delta", { item_id: item.id, output_index: 0, content_index: 0, delta }),
    tail:
      event("response.output_item.done", { output_index: 0, item: { ...item, status: "completed" } }) +
      event("response.completed", { response: whole }),
    whole,
  };
}

function messages({ call, text, id, model }) {
  const block = call ? { type: "tool_use", id: `toolu_${id}`, name: call.name, input: {} } : { type: "text", text: "" };
  const usage = { input_tokens: 100, output_tokens: 10 };
  const base = { id: `msg_${id}`, type: "message", role: "assistant", model, usage, stop_sequence: null };
  const stop_reason = call ? "tool_use" : "end_turn";
  const delta = (value) => event("content_block_delta", { index: 0, delta: value });
  return {
    head:
      event("message_start", { message: { ...base, content: [], stop_reason: null } }) +
      event("content_block_start", { index: 0, content_block: block }) +
      (call ? delta({ type: "input_json_delta", partial_json: JSON.stringify(call.args) }) : ""),
    delta: (piece) => delta({ type: "text_delta", text: piece }),
    tail:
      event("content_block_stop", { index: 0 }) +
      event("message_delta", { delta: { stop_reason }, usage }) +
      event("message_stop"),
    whole: { ...base, content: [{ ...block, ...(call ? { input: call.args } : { text }) }], stop_reason },
  };
}

function gemini({ call, text }) {
  const usageMetadata = { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 };
  const reply = (part, finishReason) => ({
    candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason }],
  });
  const last = (rest) => ({
    ...reply(call ? { functionCall: { name: call.name, args: call.args } } : { text: rest }, "STOP"),
    usageMetadata,
  });
  return { head: "", delta: (piece) => data(reply({ text: piece })), tail: data(last("")), whole: last(text) };
}

const DIALECTS = [
  [/\/chat\/completions$/, chat],
  [/\/responses$/, responses],
  [/\/messages$/, messages],
  [/generateContent$/i, gemini],
];

const listTools = (tools = [], namespace) =>
  tools.flatMap((tool) =>
    tool.tools || tool.functionDeclarations
      ? listTools(tool.tools ?? tool.functionDeclarations, tool.name)
      : { name: tool.function?.name ?? tool.name ?? tool.type, namespace },
  );

export async function startModelServer() {
  let count = 0;
  const model = { script: () => undefined };

  async function handle(req, res) {
    const json = (value, status = 200) =>
      res.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(value));
    const raw = Buffer.concat(await req.toArray()).toString();
    const path = req.url.split("?")[0];
    if (path.endsWith("/models"))
      return json({ object: "list", data: [{ id: "bench-model", object: "model" }], models: [] });
    if (/count_?tokens$/i.test(path)) return json({ input_tokens: 100, totalTokens: 100 });
    const dialect = DIALECTS.find(([pattern]) => pattern.test(path))?.[1];
    if (!dialect) return json({ error: { message: "not found" } }, 404);

    const body = JSON.parse(raw);
    const {
      call,
      deltas = [],
      everyMs,
      stall,
    } = model.script({ path, raw, tools: listTools(body.tools) }) ?? { deltas: ["ok"] };
    const wire = dialect({ call, text: deltas.join(""), id: `${Date.now()}${++count}`, model: body.model });
    if (!body.stream && !path.includes(":stream")) return json(wire.whole);

    res.writeHead(200, { "content-type": "text/event-stream" });
    if (!everyMs) return res.end(wire.head + deltas.map(wire.delta).join("") + wire.tail);
    res.write(wire.head);
    for (const piece of deltas) {
      if (res.destroyed) return;
      res.write(wire.delta(piece));
      await sleep(everyMs);
    }
    if (!stall) res.end(wire.tail);
  }

  const server = createServer({ keepAliveTimeout: 120_000 }, (req, res) => handle(req, res).catch(() => res.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  model.url = `http://127.0.0.1:${server.address().port}`;
  return model;
}
