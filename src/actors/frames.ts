/** What travels between the supervisor and one incarnation of an actor. */
import type { FailureData } from "./failure.ts";
import type { Message } from "./protocol.ts";

/** Calls in either direction. Only `request` ever waits in a mailbox; the rest overtake it. */
export type CallFrame =
  | { type: "request"; id: number; message: Message }
  | { type: "cancel"; id: number }
  | { type: "credit"; id: number; items: number }
  | { type: "item"; id: number; item: unknown }
  | { type: "reply"; id: number; value: unknown }
  | { type: "failure"; id: number; failure: FailureData };

/** The actor's life, also outside the mailbox. An `exit` without `error` is a normal one. */
export type LifeFrame =
  | { type: "start"; args: unknown }
  | { type: "ready"; tasks: string[] }
  | { type: "probe" }
  | { type: "alive" }
  | { type: "stop" }
  | { type: "exit"; error?: string };

export type Frame = CallFrame | LifeFrame;

/** One end of an ordered channel. Sending to a dead peer does nothing. */
export type Port = {
  send: (frame: Frame) => void;
  listen: (receive: (frame: Frame) => void) => void;
};
