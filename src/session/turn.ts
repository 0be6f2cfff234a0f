/**
 * The turn loop. Each step is chosen from the last message in the journal, so going on after a crash is not a
 * separate path: it is the same loop, entered again.
 */
import { randomUUID } from "node:crypto";
import type { StopReason } from "@agentclientprotocol/sdk/unstable";
import { Failure, isFailure } from "../actors/failure.ts";
import type { ModelEvent } from "../gateway/protocol.ts";
import { splitModel, withoutAccount } from "../gateway/sources.ts";
import { type Block, isPrompt, type Message, reminder, toolUses } from "../store/messages.ts";
import { answerParts, catchUp } from "./catch-up.ts";
import { compact, makeRoom, tooLong } from "./compaction.ts";
import { newMessageId } from "./journal.ts";
import type { Prompt } from "./protocol.ts";
import { GO_ON, PLAN_OFF, PLAN_ON, WAS_INTERRUPTED } from "./reminders.ts";
import { goBackTo } from "./rewind.ts";
import type { Session, Turn } from "./session.ts";
import { abandonCalls, runCalls } from "./tool-calls.ts";
import { toolBlamedIn } from "./toolbox.ts";

const MAX_REQUESTS = 1_000;
/** Of one kind in a row, before the turn gives up. */
const MAX_SETBACKS = 4;

type Setbacks = { breaks: number; deaths: number; overflows: number };

export async function runTurn(prompt: Prompt, turn: Turn): Promise<StopReason> {
  const { emit } = turn;
  const { journal } = turn.session;
  // The supervisor must know before anything acts, since the next incarnation would find no trace of it.
  journal.onTrouble = (reason) =>
    emit({ type: "notice", text: `The history is held in memory until it can be saved. ${reason}`, isUnsaved: true });
  try {
    return await takeSteps(prompt, turn);
  } finally {
    journal.onTrouble = undefined;
  }
}

async function takeSteps({ turnId, content, seen }: Prompt, turn: Turn): Promise<StopReason> {
  const { session, signal } = turn;
  const { journal, setup } = session;
  const promptId = `msg_${turnId}`;
  session.cause = setup.subAgent?.cause ?? promptId;
  journal.keepPartialAnswer();
  await catchUp(promptId, seen, turn);
  await session.survey(signal);
  if (!journal.has(promptId)) addPrompt(promptId, content, session);

  let setbacks: Setbacks = { breaks: 0, deaths: 0, overflows: 0 };
  for (let answers = 0; ; ) {
    const last = journal.messages.at(-1);
    // The prompt was taken back, and a crash came before that was said.
    if (!last) return "end_turn";
    const calls = toolUses(last);
    // Also when cancelled, since every call needs its result.
    if (calls.length > 0) await runCalls(calls, turn);
    else if (signal.aborted) return "cancelled";
    else if (last.stop === "cut") journal.add({ role: "user", content: [GO_ON] });
    else if (last.role === "assistant") return last.stop ?? "end_turn";
    else if (answers >= (setup.maxTurns ?? MAX_REQUESTS)) return "max_turn_requests";
    else {
      try {
        if (setbacks.overflows === 0) await makeRoom(turn);
        await askModel(turn);
        answers++;
        setbacks = { breaks: 0, deaths: 0, overflows: 0 };
      } catch (error) {
        journal.keepPartialAnswer();
        if (!signal.aborted)
          await getOver(error, setbacks, turn).catch((error) => signal.aborted || Promise.reject(error));
      }
    }
  }
}

/** Does what lets the request be tried again, or throws where nothing will. */
async function getOver(error: unknown, setbacks: Setbacks, turn: Turn): Promise<void> {
  // A gateway that dies after it has brought more of the answer is not dying of this request.
  if (turn.session.journal.messages.at(-1)?.stop === "cut") setbacks.deaths = 0;
  if (isFailure(error, "actor_died") && setbacks.deaths++ < MAX_SETBACKS) return;
  if (isFailure(error, "actor_died", "actor_failed")) throw gatewayLost(error, setbacks.deaths, turn.session);
  if (isFailure(error, "interrupted") && setbacks.breaks++ < MAX_SETBACKS) return;
  if (isFailure(error, "model") && (await setToolAside(error.message, turn))) return;
  if (!isFailure(error, "overflow")) throw error;
  await shrink(error, ++setbacks.overflows, turn).catch((error) =>
    isFailure(error, "overflow") ? Promise.reject(error) : getOver(error, setbacks, turn),
  );
}

/** The same request is never sent again. A prompt that cannot fit is taken back, so that the next one can. */
async function shrink(overflow: Failure, pressure: number, turn: Turn): Promise<void> {
  const { session, signal } = turn;
  const before = await session.equipment();
  await session.learnWindow(signal);
  if (
    pressure <= MAX_SETBACKS &&
    ((await compact(turn, { pressure })) || (await session.equipment()).tokens < before.tokens)
  )
    return;
  const failure = await tooLong(turn, overflow.message);
  takeBackPrompt(session);
  throw failure;
}

/** What crashes the gateway must not stay in the history, or it would do so at every later prompt. */
function gatewayLost({ message }: Failure, deaths: number, session: Session): Failure {
  const cause = deaths > 1 ? `The gateway crashed ${deaths} times on this request (${message}).` : message;
  const wayOut = takeBackPrompt(session) ? "The prompt was taken back. " : "";
  return new Failure(
    "set_aside",
    `${cause} ${wayOut}If the next one fails too, use /rewind to go back to before the cause.`,
  );
}

/** False if the model has begun to answer it. */
function takeBackPrompt({ journal }: Session): boolean {
  const last = journal.messages.at(-1);
  if (!last?.id || !isPrompt(last)) return false;
  goBackTo(last.id, journal);
  return true;
}

/** One tool whose schema the provider will not take must not cost every prompt. False if no tool is to blame. */
async function setToolAside(complaint: string, { session, emit }: Turn): Promise<boolean> {
  const tool = toolBlamedIn(complaint, (await session.equipment()).toolbox);
  if (!tool?.fullName) return false;
  session.journal.setAside.add(tool.offer.name);
  session.journal.toolChanges++;
  await emit({
    type: "notice",
    text: `The model refuses the definition of ${tool.fullName}, so that tool is set aside. ${complaint}`,
  });
  return true;
}

function addPrompt(id: string, prompt: Block[], session: Session): void {
  const { journal, setup } = session;
  const last = journal.messages.at(-1);
  abandonCalls(journal);
  const previous = journal.messages.findLast((message) => isPrompt(message) || message.compacts);
  const wasPlanning = previous?.content.some((block) => block.type === "text" && block.text === PLAN_ON.text);
  const jobs = session.shell.endedJobs();
  const notes = [
    ...(last?.stop === "cut" ? [WAS_INTERRUPTED] : []),
    ...(setup.mode === "plan" ? [PLAN_ON] : wasPlanning ? [PLAN_OFF] : []),
    ...jobs.map(({ news }) => reminder(news)),
  ];
  journal.add({ role: "user", id, content: [...notes, ...prompt], provider: splitModel(session.modelName).provider });
  for (const { id } of jobs) session.shell.markTold(id);
}

async function askModel({ session, signal, emit }: Turn): Promise<void> {
  const { journal } = session;
  const id = newMessageId();
  const shownId = answerParts(journal.messages, journal.messages.length)[0]?.id ?? id;
  const show = ({ type, text }: ModelEvent): Promise<void> => {
    if (type === "notice") return emit({ type, text });
    if (type === "thought") return emit({ type, messageId: `${id}-thought`, text });
    journal.note({ type: "text", messageId: id, text });
    return emit({ type, messageId: shownId, text });
  };
  const onItem = async (events: ModelEvent[]): Promise<void> => void (await Promise.all(events.map(show)));
  const { prefix } = await session.equipment();
  const { message, tokens } = await session.model.complete(prefix, journal.messages, { signal, onItem });
  makeCallIdsUnique(message, session);
  journal.add({ ...message, id, tokens });
  await emit({ type: "usage", ...tokens, model: `${withoutAccount(message.provider ?? "")}/${message.model}` });
}

/** Some servers give no ids, or the same ones in every answer. A sub-agent's must differ from its parent's too. */
function makeCallIdsUnique(message: Message, { journal, setup }: Session): void {
  const ids = new Set([""]);
  for (const call of toolUses(message)) {
    if (setup.subAgent || ids.has(call.tool_use_id) || journal.has(call.tool_use_id))
      call.tool_use_id = `call_${randomUUID().slice(0, 23)}`;
    ids.add(call.tool_use_id);
  }
}
