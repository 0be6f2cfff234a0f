import type { Call, Done, Stream } from "../../actors/protocol.ts";

/** What a program or a sandboxed module wrote. `run` names this life of it. */
export type Emission = { run: string } | { text: string } | { log: string };

/** The actor around a peer that reads and writes lines of JSON-RPC. */
export type PeerProtocol = {
  /** The peer's whole life. Its end is the actor's crash, so that supervision starts it again. */
  run: Stream<undefined, Emission, Done>;
  /** Resolves when the peer has taken it. Text for an earlier life is dropped. */
  write: Call<{ run: string; text: string }, Done>;
  /** Says that the peer has finished some work, which gives it a new restart budget. */
  progressed: Call<undefined, Done>;
};

export const PEER_TASKS: (keyof PeerProtocol)[] = ["run", "progressed"];

/** An error that crashes an actor with these very words, and no stack. */
export function ending(cause: string): Error {
  return Object.assign(new Error(cause), { stack: cause });
}
