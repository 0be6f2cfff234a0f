/** The actor for one ACP session, or for one sub-agent. It owns the model's history and runs the turns. */
import { Failure } from "../actors/failure.ts";
import type { Actor } from "../actors/protocol.ts";
import { writeSnapshot } from "../store/history.ts";
import { textOf } from "../store/messages.ts";
import { readInfo } from "../store/session-info.ts";
import { answerParts } from "./catch-up.ts";
import { compactNow } from "./compaction.ts";
import type { Emit, SessionProtocol, Setup, TurnResult } from "./protocol.ts";
import { rewind } from "./rewind.ts";
import { Session } from "./session.ts";
import { abandonCalls } from "./tool-calls.ts";
import { runTurn } from "./turn.ts";

const IDLE_MS = 2_000;
/** Far below the limit of a thread's heap, where one large allocation would abort the whole process. */
const SWOLLEN_BYTES = 768 * 1024 * 1024;

export const sessionActor: Actor<Setup, SessionProtocol> = (setup, context) => {
  const session = new Session(setup, context);
  const { journal } = session;
  const hasWork = (): boolean => session.shell.runningJobs > 0 || journal.trouble !== undefined;
  let idle: NodeJS.Timeout | undefined;
  let troubleTold = false;

  async function snapshot(): Promise<void> {
    const { sessionId, cwd, additionalDirectories, subAgent } = session.setup;
    if (subAgent) return;
    try {
      const { title, forkedFrom } = readInfo(sessionId) ?? {};
      await writeSnapshot(sessionId, { title, forkedFrom, cwd, additionalDirectories });
    } catch (error) {
      // The log holds everything, so this is worth a line in cortex's own log and no more.
      process.stderr.write(`No snapshot of ${sessionId}: ${error}\n`);
    }
  }

  async function rest(): Promise<void> {
    if (process.memoryUsage().heapUsed > SWOLLEN_BYTES && !hasWork())
      context.crash(new Failure("swollen", "it had grown too large"));
    else await snapshot();
  }

  /** Around whatever adds to the conversation. */
  async function working<T>(emit: Emit, work: () => Promise<T>): Promise<T> {
    clearTimeout(idle);
    try {
      return await work();
    } finally {
      journal.syncSoon();
      // A snapshot costs as much as the history is long, so a long one waits for a longer pause.
      idle = setTimeout(rest, IDLE_MS + journal.length);
      const { trouble } = journal;
      if (trouble && !troubleTold)
        await emit({
          type: "notice",
          text: `The history is not being saved, and is held in memory until it can be. ${trouble}`,
        });
      troubleTold = trouble !== undefined;
    }
  }

  /** What a sub-agent hands back to its parent. */
  function findings(): TurnResult["findings"] {
    const parts = answerParts(journal.messages, journal.messages.length - 1).filter(({ role }) => role === "assistant");
    return { answer: parts.map(({ content }) => textOf(content, "")).join(""), choices: [...journal.choices] };
  }

  return {
    tasks: ["prompt", "compact", "rewind", "runHooks"],
    handlers: {
      prompt: (prompt, { signal, emit }) =>
        working(emit, async () => ({
          stopReason: await runTurn(prompt, { session, signal, emit }),
          findings: setup.subAgent && findings(),
        })),
      compact: ({ focus }, { signal, emit }) =>
        working(emit, async () => {
          journal.keepPartialAnswer();
          abandonCalls(journal);
          return compactNow(focus, { session, signal, emit });
        }),
      rewind: ({ argument }, { signal, emit }) => working(emit, () => rewind(argument, { session, signal, emit })),
      runHooks: async ({ event, facts }, { signal, emit }) =>
        (await import("../plugins/hooks.ts")).runHooks(event, facts, { session, signal, emit }),
      configure: (next) => session.configure(next),
      hasWork,
    },
    async stop(): Promise<void> {
      clearTimeout(idle);
      session.versions.close();
      await journal.close();
      await snapshot();
    },
  };
};
