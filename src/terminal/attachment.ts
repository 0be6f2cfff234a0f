import type { ContentBlock, InitializeResponse, TextResourceContents } from "@agentclientprotocol/sdk/unstable";

/** Text that goes with a prompt: a resource for an agent that takes those, and plain text for any other. */
export function attachment(resource: TextResourceContents, { agentCapabilities }: InitializeResponse): ContentBlock {
  return agentCapabilities?.promptCapabilities?.embeddedContext
    ? { type: "resource", resource }
    : { type: "text", text: resource.text };
}
