import type { Readable, Writable } from "node:stream";
import { createEndpoint } from "../acp/endpoint.ts";
import type { AgentOptions } from "../acp/sessions.ts";
import { atMost } from "../actors/cancellation.ts";
import type { Supervisor } from "../actors/supervisor.ts";
import { conduct, type Neighbours } from "../chain/conductor.ts";
import { EditorPipe } from "../chain/editor-pipe.ts";
import { inspectionMethods } from "../chain/inspection.ts";
import { Recorder } from "../chain/recorder/recorder.ts";

/** A script may send its requests and close its end at once. They get this long before they are cancelled. */
const LAST_REQUESTS_MS = 400;

export type Ends = { input: Readable; output: Writable; supervisor: Supervisor; log: (line: string) => void };

export type Connection = {
  closed: Promise<void>;
  /** Cancels the turns, answers what is open, and gives up the sessions. */
  close: (withinMs: number) => Promise<void>;
};

/** Builds the chain from the editor to the agent. */
export function connect(options: AgentOptions, { input, output, supervisor, log }: Ends): Connection {
  const pipe = new EditorPipe(input, output);
  const endpoint = createEndpoint(options, { supervisor, log, backPressure: () => pipe.backPressure() });
  let recorder: Recorder | undefined;
  const record = (neighbours: Neighbours): Recorder => {
    recorder = new Recorder(neighbours);
    return recorder;
  };
  pipe.listen(
    conduct({
      toEditor: (message) => pipe.send(message),
      links: [record],
      agent: endpoint.connect,
      methods: inspectionMethods(supervisor),
    }),
  );
  return {
    closed: pipe.closed,
    async close(withinMs): Promise<void> {
      await atMost(LAST_REQUESTS_MS, pipe.flushed());
      await atMost(
        withinMs,
        endpoint.close().then(() => pipe.flushed()),
      );
      recorder?.close();
    },
  };
}
