import { atMost } from "../../actors/cancellation.ts";
import { messageOf } from "../../actors/failure.ts";
import type { Line } from "./line.ts";
import { connectPeer, type Peer, type PeerEvents } from "./peer.ts";
import { StdioTransport } from "./stdio.ts";

const GOODBYE_MS = 300;

/** Over HTTP the code comes inside the text of a 400. */
const REFUSED_REVISION = /-32022/;

/** Connects by the server's transport, in the newest revision that both the first SDK and the server speak. */
export async function connect(line: Line, events: PeerEvents): Promise<Peer> {
  const remote =
    line.definition.transport === "stdio" ? undefined : await (await import("./remote.ts")).openRemote(line);
  const transport = remote?.transport ?? new StdioTransport(line);
  const peer = await connectPeer(transport, line, events).catch(async (error) => {
    if (!REFUSED_REVISION.test(messageOf(error))) throw error;
    await transport.close();
    const { connectStatelessPeer } = await import("./stateless-peer.ts");
    return connectStatelessPeer(remote ?? new StdioTransport(line), line, events);
  });
  await remote?.connected();
  return {
    ...peer,
    async close(): Promise<void> {
      if (remote) await atMost(GOODBYE_MS, remote.endSession());
      await peer.close();
    },
  };
}
