/** The two dialects from the server's side: a reply as events, and a request in one common form. */
import { anthropicComplaint, openaiComplaint } from "./model-rules.ts";

export const sse = (value, event?) => `${event ? `event: ${event}\n` : ""}data: ${JSON.stringify(value)}\n\n`;

/** One chunk of a chat completion. */
export const chunk = (delta, finish_reason = null) => sse({ choices: [{ index: 0, delta, finish_reason }] });

const halves = (text) => [text.slice(0, text.length >> 1), text.slice(text.length >> 1)];
const jsonOf = (input) => (typeof input === "string" ? input : JSON.stringify(input));
const textIn = (content) =>
  typeof content === "string" ? content : (content ?? []).map((part) => part.text ?? "").join("\n");

const openai = {
  complaint: openaiComplaint,
  keyOf: (headers) => headers.authorization?.replace("Bearer ", ""),
  error: (message, type) => ({ error: { message, type } }),
  events: ({ thinks, text = [], calls = [], stop }) => ({
    head: [
      chunk({ role: "assistant", content: "" }),
      ...(thinks ? [chunk({ reasoning_content: thinks })] : []),
      ...text.map((content) => chunk({ content })),
      ...calls.flatMap(({ id, name, input }, index) => [
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: "" } }] }),
        ...halves(jsonOf(input)).map((part) => chunk({ tool_calls: [{ index, function: { arguments: part } }] })),
      ]),
    ],
    tail: [
      chunk(
        {},
        { max_tokens: "length", refusal: "content_filter" }[stop] ?? (calls.length > 0 ? "tool_calls" : "stop"),
      ),
      sse({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } }),
      "data: [DONE]\n\n",
    ],
  }),
  view: ({ messages: [system, ...messages], tools = [] }) => ({
    system: system.content,
    tools: tools.map((tool) => ({ name: tool.function.name, schema: tool.function.parameters })),
    messages: messages.map(({ role, content }) => ({ role, text: textIn(content) })),
  }),
};

const event = (type, rest = {}) => sse({ type, ...rest }, type);

const anthropic = {
  complaint: anthropicComplaint,
  keyOf: (headers) => headers["anthropic-version"] && headers["x-api-key"],
  error: (message, type) => ({ type: "error", error: { message, type } }),
  events({ thinks, text = [], calls = [], stop }) {
    const thought = [
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: thinks },
      { type: "signature_delta", signature: "signed" },
    ];
    const blocks = [
      ...(thinks ? [thought] : []),
      ...(text.length > 0 ? [[{ type: "text", text: "" }, ...text.map((text) => ({ type: "text_delta", text }))]] : []),
      ...calls.map(({ id, name, input }) => [
        { type: "tool_use", id, name, input: {} },
        ...halves(jsonOf(input)).map((partial_json) => ({ type: "input_json_delta", partial_json })),
      ]),
    ];
    const usage = { input_tokens: 20, cache_read_input_tokens: 80, output_tokens: 1 };
    const stop_reason = stop ?? (calls.length > 0 ? "tool_use" : "end_turn");
    return {
      head: [
        event("message_start", { message: { role: "assistant", content: [], usage } }),
        event("ping"),
        ...blocks.flatMap(([content_block, ...deltas], index) => [
          event("content_block_start", { index, content_block }),
          ...deltas.map((delta) => event("content_block_delta", { index, delta })),
          event("content_block_stop", { index }),
        ]),
      ],
      tail: [event("message_delta", { delta: { stop_reason }, usage: { output_tokens: 10 } }), event("message_stop")],
    };
  },
  view: ({ system, messages, tools = [] }) => ({
    system: textIn(system),
    tools: tools.map(({ name, input_schema }) => ({ name, schema: input_schema })),
    messages: messages.flatMap(({ role, content }) => {
      const results = content.filter((block) => block.type === "tool_result");
      const rest = content.filter((block) => block.type === "text");
      const own =
        rest.length > 0 || results.length === 0 ? [{ role, text: rest.map(({ text }) => text).join("\n\n") }] : [];
      return [...results.map((block) => ({ role: "tool", text: textIn(block.content) })), ...own];
    }),
  }),
};

export const DIALECTS = { "/v1/chat/completions": openai, "/v1/messages": anthropic };
