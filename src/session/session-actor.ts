/** The actor for one ACP session. It owns the model's history and runs the turns. */
import type { Actor } from "../actors/protocol.ts";
import { writeSnapshot } from "../store/history.ts";
import { readInfo } from "../store/session-info.ts";
import type { SessionProtocol, Setup } from "./protocol.ts";
import { Session } from "./session.ts";
import { runTurn } from "./turn.ts";

const IDLE_MS = 2_000;

export const sessionActor: Actor<Setup, SessionProtocol> = (setup, context) => {
  const session = new Session(setup, context);
  const { journal } = session;
  let idle: NodeJS.Timeout | undefined;

  async function snapshot(): Promise<void> {
    const { sessionId, cwd, additionalDirectories } = session.setup;
    try {
      const { title, forkedFrom } = readInfo(sessionId) ?? {};
      await writeSnapshot(sessionId, { title, forkedFrom, cwd, additionalDirectories });
    } catch (error) {
      // The log holds everything, so this is worth a line in cortex's own log and no more.
      process.stderr.write(`No snapshot of ${sessionId}: ${error}\n`);
    }
  }

  return {
    tasks: ["prompt"],
    handlers: {
      async prompt({ turnId, content }, { signal, emit }): Promise<SessionProtocol["prompt"]["reply"]> {
        clearTimeout(idle);
        try {
          return { stopReason: await runTurn(turnId, content, { session, signal, emit }) };
        } finally {
          journal.syncSoon();
          // A snapshot costs as much as the history is long, so a long one waits for a longer pause.
          idle = setTimeout(snapshot, IDLE_MS + journal.messages.length);
        }
      },
      configure: (next) => session.configure(next),
      hasJobs: () => session.shell.runningJobs > 0,
    },
    async stop(): Promise<void> {
      clearTimeout(idle);
      await journal.close();
      await snapshot();
    },
  };
};
