import { parentPort } from "node:worker_threads";
import type { Port } from "./frames.ts";
import { hostActor } from "./host.ts";
import type { AnyActor } from "./protocol.ts";

/** Gives this thread or child process over to `actor`. The whole body of a file in `workers/`. */
export function runActor(actor: AnyActor): void {
  const thread = parentPort;
  const port: Port = thread
    ? { send: (frame) => thread.postMessage(frame), listen: (receive) => thread.on("message", receive) }
    : {
        // The callback takes the error of a closed channel, which `disconnect` already deals with.
        send: (frame) => process.send?.(frame, undefined, undefined, () => {}),
        listen: (receive) => process.on("message", receive),
      };
  const { crash } = hostActor(actor, port, () => (thread ? process.exit(0) : process.disconnect()));
  process.on("uncaughtException", crash);
  process.on("disconnect", () => process.exit(0));
}
