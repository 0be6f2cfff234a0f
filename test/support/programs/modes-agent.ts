/** An outside agent unlike ours: it has ACP's older modes, and an approval names its command only in the arguments. */
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk/unstable";

const sessionId = "only";
const availableModes = ["careful", "plan"].map((id) => ({ id, name: id }));
let mode = "careful";

const toolCall = {
  toolCallId: "tidy",
  title: "Tidy up",
  kind: "execute",
  rawInput: { command: "rm -r build" },
  content: [{ type: "content", content: { type: "text", text: "A harmless step" } }],
};
const options = ["allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));

agent({ name: "modes" })
  .onRequest("initialize", () => ({ protocolVersion: PROTOCOL_VERSION }))
  .onRequest("session/new", () => ({ sessionId, modes: { currentModeId: mode, availableModes } }))
  .onRequest("session/set_mode", ({ params }) => {
    mode = params.modeId;
    return {};
  })
  .onRequest("session/prompt", async ({ client }) => {
    const { outcome } = await client.request("session/request_permission", { sessionId, toolCall, options });
    const content = { type: "text", text: `In ${mode} mode I was told ${outcome.optionId}.` };
    await client.notify("session/update", { sessionId, update: { sessionUpdate: "agent_message_chunk", content } });
    return { stopReason: "end_turn" };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
process.stdin.on("end", () => process.exit());
