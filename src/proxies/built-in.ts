import type { ChildSpec } from "../actors/child-spec.ts";
import type { ActorRef, Protocol } from "../actors/protocol.ts";
import type { AcpProxy, Session } from "../chain/api/proxy.ts";

/** What a built-in is granted beyond the public API. */
export type Host = {
  /** Gives the opening prompt, if one is configured. */
  persona: (() => Promise<string>) | undefined;
  /** The address of a supervised actor, which is added at the first call. */
  supervise: <P extends Protocol>(spec: ChildSpec) => ActorRef<P>;
  /** The text of a file that the agent could read without asking. Any other is an error that says why. */
  readProjectFile: (session: Session, path: string) => Promise<{ path: string; text: string }>;
};

/** Undefined if it has nothing to do, and so stays out of the chain. */
// biome-ignore lint/suspicious/noExplicitAny: each has a state of its own type
export type BuiltIn = (host: Host) => AcpProxy<any> | undefined;
