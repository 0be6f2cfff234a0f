/** `cortex -p`: a small ACP client, with the server in the same process. */
import { PassThrough, Readable, Writable } from "node:stream";
import type { SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { AgentOptions } from "../acp/sessions.ts";
import { messageOf } from "../actors/failure.ts";
import { printable } from "../text/display.ts";
import { checkedOptions } from "./options.ts";
import { serve } from "./serve.ts";

/** Prints the answer on stdout, and the tool calls on stderr. Resolves with the exit code. */
export async function printAnswer(prompt: string, given: AgentOptions): Promise<number> {
  const options = checkedOptions(given);
  const [input, output] = [new PassThrough(), new PassThrough()];
  const served = serve(options, { input, output }).finally(() => output.end());
  const { client, ndJsonStream, PROTOCOL_VERSION } = await import("@agentclientprotocol/sdk/unstable");
  const printer = new Printer();
  // Whoever was reading has gone, as with `| head`.
  process.stdout.on("error", () => input.end());

  const app = client({ name: "cortex" })
    .onNotification("session/update", ({ params }) => printer.show(params.update))
    .onRequest("session/request_permission", () => {
      printer.aside("  not approved: nobody can be asked here. Pass --bypass, or allow it in permissions.json.");
      return { outcome: { outcome: "selected", optionId: "reject_once" } };
    });
  const stream = ndJsonStream(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>);
  const problem = await app
    .connectWith(stream, async (agent) => {
      await agent.request("initialize", {
        protocolVersion: PROTOCOL_VERSION,
        clientCapabilities: { session: { notices: {} } },
      });
      const { sessionId } = await agent.request("session/new", {
        cwd: options.workdir ?? process.cwd(),
        mcpServers: [],
      });
      const { stopReason } = await agent.request("session/prompt", {
        sessionId,
        prompt: [{ type: "text", text: prompt }],
      });
      return stopReason === "end_turn" ? undefined : `The turn ended early (${stopReason}).`;
    })
    .catch(messageOf);

  printer.endLine();
  if (problem) printer.aside(`cortex: ${problem}`);
  input.end();
  await Promise.all([served, new Promise((resolve) => process.stdout.write("", resolve))]);
  return problem ? 1 : 0;
}

class Printer {
  #midLine = false;

  show(update: SessionUpdate): void {
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      const { text } = update.content;
      process.stdout.write(process.stdout.isTTY ? printable(text) : text);
      this.#midLine = !text.endsWith("\n");
    }
    if (update.sessionUpdate === "tool_call") this.aside(`• ${update.title}`);
    if (update.sessionUpdate === "notice") this.aside(update.title);
  }

  aside(line: string): void {
    this.endLine();
    process.stderr.write(`${printable(line)}\n`);
  }

  endLine(): void {
    if (this.#midLine) process.stdout.write("\n");
    this.#midLine = false;
  }
}
