/** The rules that the real services enforce. Each function gives the complaint about a request, if there is one. */
const NAME = /^[\w-]{1,64}$/;

const illFormed = (value) =>
  typeof value === "string" ? !value.isWellFormed() : Object.values(Object(value)).some(illFormed);

function toolComplaint(tools) {
  if (new Set(tools.map(({ name }) => name)).size < tools.length) return "tools: Tool names must be unique.";
  for (const { name, schema } of tools) {
    if (!NAME.test(name)) return `tools: "${name}" does not match the pattern for names`;
    if (schema?.type !== "object") return `tools: the schema of ${name} must be of type "object"`;
    if (schema.oneOf || schema.anyOf || schema.allOf)
      return `tools: ${name} has oneOf, allOf or anyOf at the top level`;
  }
}

export function anthropicComplaint(body) {
  const { messages, tools = [], system = [] } = body;
  if (!Number.isInteger(body.max_tokens)) return "max_tokens: Field required";
  if (illFormed(body)) return "The request body is not valid JSON: no low surrogate in string";
  if (messages[0]?.role !== "user" || messages.at(-1).role !== "user")
    return "messages: must start and end with the user";
  const blocks = messages.flatMap(({ content }) => content);
  if ([...system, ...blocks].filter((block) => block.cache_control).length > 4)
    return "A maximum of 4 blocks with cache_control";
  if (blocks.some((block) => block.type === "text" && !block.text.trim()))
    return "text content blocks must be non-empty";
  if (blocks.some((block) => block.type === "thinking" && !block.signature))
    return "thinking.signature: Field required";
  const ids = blocks.filter((block) => block.type === "tool_use").map(({ id }) => id);
  if (new Set(ids).size < ids.length || ids.some((id) => !/^[\w-]+$/.test(id)))
    return "tool_use ids must be unique and plain";
  for (const [index, { content }] of messages.entries()) {
    if (content.length === 0) return `messages.${index}: all messages must have non-empty content`;
    const called = (messages[index - 1]?.content ?? [])
      .filter((block) => block.type === "tool_use")
      .map(({ id }) => id);
    const answered = content.filter((block) => block.type === "tool_result").map((block) => block.tool_use_id);
    const first = content.slice(0, called.length).every((block) => block.type === "tool_result");
    if (!first || called.sort().join() !== answered.sort().join())
      return `messages.${index}: each tool_use needs its tool_result next`;
  }
  return toolComplaint(tools.map(({ name, input_schema }) => ({ name, schema: input_schema })));
}

export function openaiComplaint(body) {
  const { messages, tools } = body;
  if (tools?.length === 0) return "Invalid 'tools': empty array.";
  if (tools?.length > 128) return "Invalid 'tools': array too long. Expected an array with maximum length 128.";
  if (illFormed(body)) return "We could not parse the JSON body of your request.";
  let open = new Set();
  for (const { role, content, tool_calls: calls, tool_call_id: id } of messages) {
    if (role === "tool" && !open.delete(id)) return "A message with role 'tool' must answer a preceding 'tool_calls'.";
    if (role === "tool" && typeof content !== "string")
      return "Image URLs are only allowed for messages with role 'user'.";
    if (role !== "tool" && open.size > 0) break;
    if (role === "assistant" && !content && !calls?.length) return "An assistant message needs content or tool_calls.";
    if (calls?.some((call) => !call.id || !NAME.test(call.function.name))) return "Invalid id or name in 'tool_calls'.";
    if (calls) open = new Set(calls.map((call) => call.id));
  }
  if (open.size > 0) return "An assistant message with 'tool_calls' must be followed by tool messages for each.";
  return toolComplaint((tools ?? []).map((tool) => ({ name: tool.function.name, schema: tool.function.parameters })));
}
