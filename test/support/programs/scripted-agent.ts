/**
 * An ACP agent that does what needs proxies in a real one. A prompt starts "research", which ends when the file
 * named by the argument appears; the agent then starts a turn of its own, if the client has said that it can show one.
 */
import { existsSync } from "node:fs";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk/unstable";
import { eventually } from "../signal.ts";

const [resultIsReady] = process.argv.slice(2);
const sessionId = "scripted";
const COMMANDS = [
  { name: "review", description: "Review the changes", _meta: { cortex: { skill: true } } },
  { name: "rewind", description: "Go back" },
];
let showsAgentTurns = false;

const show = (client, update) => client.notify("session/update", { sessionId, update });
const say = (client, text) => show(client, { sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const count = (client, running) =>
  show(client, { sessionUpdate: "session_info_update", _meta: { cortex: { research: { running } } } });

async function research(client) {
  await eventually(() => existsSync(resultIsReady));
  await count(client, 0);
  if (!showsAgentTurns) return;
  await client.notify("_symmacp/turn_started", { sessionId, turnId: "research" });
  await say(client, "The research is back: **Oslo** is the capital.");
  await client.notify("_symmacp/turn_ended", { sessionId, turnId: "research", stopReason: "end_turn" });
}

agent({ name: "scripted" })
  .onRequest("initialize", ({ params }) => {
    showsAgentTurns = params.clientCapabilities._meta?.symmacp?.agentTurns === true;
    return { protocolVersion: PROTOCOL_VERSION };
  })
  .onRequest("session/new", async ({ client }) => {
    await show(client, { sessionUpdate: "available_commands_update", availableCommands: COMMANDS });
    return { sessionId };
  })
  .onRequest("session/prompt", async ({ client }) => {
    await count(client, 1);
    await say(client, "I have started the research.");
    void research(client);
    return { stopReason: "end_turn" };
  })
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
process.stdin.on("end", () => process.exit());
