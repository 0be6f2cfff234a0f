/** The end of the chain under `--agent`. */
import type { AgentOptions } from "../acp/sessions.ts";
import type { Chain } from "../chain/conductor.ts";
import type { Deliver } from "../chain/json-rpc.ts";
import { OutsideAgent } from "../chain/outside/outside-agent.ts";
import type { PeerSurroundings } from "../chain/outside/peer.ts";
import type { Records } from "../chain/records.ts";
import { wordsOf } from "../chain/specs.ts";
import { SessionTable } from "../chain/table/session-table.ts";

export function outsideAgent(
  command: string,
  _options: AgentOptions,
  records: Records,
  around: PeerSurroundings,
): Pick<Chain, "links" | "agent"> & { close: () => Promise<void> } {
  const argv = wordsOf(command);
  return {
    links: [(neighbours) => new SessionTable(neighbours, records, { isOwn: false })],
    agent(toEditor): Deliver {
      const agent = new OutsideAgent(argv, toEditor, around);
      return (message) => agent.fromEditor(message);
    },
    close: async () => {},
  };
}
