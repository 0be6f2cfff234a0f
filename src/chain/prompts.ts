/** What every link needs to know about prompts and their blocks. */
import type { ContentBlock, SessionUpdate } from "@agentclientprotocol/sdk/unstable";

export type SlashCommand = { name: string; input: string };

export function text(words: string): ContentBlock {
  return { type: "text", text: words };
}

export function agentSays(words: string): SessionUpdate {
  return { sessionUpdate: "agent_message_chunk", content: text(words) };
}

/** Whether a proxy added this block, so that it is not the user's words. */
export function isInjected(block: ContentBlock): boolean {
  return (block._meta?.symmacp as { injected?: unknown } | undefined)?.injected === true;
}

/** The command that the user's words start with, whether or not anybody knows it. */
export function commandIn(prompt: ContentBlock[]): SlashCommand | undefined {
  const first = prompt.find((block) => !isInjected(block));
  const [, name, input = ""] = (first?.type === "text" && /^\s*\/([\w:-]+)(?:\s(.*))?$/s.exec(first.text)) || [];
  return name === undefined ? undefined : { name, input: input.trim() };
}
