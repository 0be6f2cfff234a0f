/**
 * The turn loop. Each step is chosen from the last message in the journal, so going on after a crash is not a
 * separate path: it is the same loop, entered again.
 */
import { randomUUID } from "node:crypto";
import type { StopReason } from "@agentclientprotocol/sdk/unstable";
import { isFailure } from "../actors/failure.ts";
import type { ModelEvent } from "../gateway/protocol.ts";
import { splitModel } from "../gateway/sources.ts";
import { type Block, type Message, reminder, toolUses } from "../store/messages.ts";
import { type Journal, newMessageId } from "./journal.ts";
import type { Session, Turn } from "./session.ts";
import { abandonCalls, runCalls } from "./tool-calls.ts";
import { toolBlamedIn } from "./toolbox.ts";

const MAX_REQUESTS = 1_000;
/** Answers in a row that may break off before the turn gives up. */
const MAX_BREAKS = 4;

const GO_ON = reminder(
  "Your answer was cut off. The user has seen it so far. Continue from exactly there, repeating nothing.",
);
const WAS_INTERRUPTED = reminder("Your last answer was interrupted.");
const PLAN_ON = reminder(
  "Plan mode is on. Change nothing: explore with read, glob and grep, then put your plan to the user with exit_plan_mode.",
);
const PLAN_OFF = reminder("Plan mode is off.");

export async function runTurn(turnId: string, prompt: Block[], turn: Turn): Promise<StopReason> {
  const { session, signal } = turn;
  const { journal } = session;
  journal.keepPartialAnswer();
  await session.survey(signal);
  if (!journal.has(`msg_${turnId}`)) addPrompt(`msg_${turnId}`, prompt, session);

  for (let requests = 0, breaks = 0; ; ) {
    const last = journal.messages.at(-1) as Message;
    const calls = toolUses(last);
    // Also when cancelled, since every call needs its result.
    if (calls.length > 0) await runCalls(calls, turn);
    else if (signal.aborted) return "cancelled";
    else if (last.stop === "cut") journal.add({ role: "user", content: [GO_ON] });
    else if (last.role === "assistant") return last.stop ?? "end_turn";
    else if (requests++ === MAX_REQUESTS) return "max_turn_requests";
    else {
      try {
        await askModel(turn);
        breaks = 0;
      } catch (error) {
        journal.keepPartialAnswer();
        if (isFailure(error, "model") && (await setToolAside(error.message, turn))) continue;
        const mayGoOn = isFailure(error, "interrupted", "actor_died") && breaks++ < MAX_BREAKS;
        if (!mayGoOn && !signal.aborted) throw error;
      }
    }
  }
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
  if (last) abandonCalls(toolUses(last), journal);
  const previous = journal.messages.findLast(({ content }) =>
    content.some((block) => block.type === "text" && block.is_user_prompt),
  );
  const wasPlanning = previous?.content.some((block) => block.type === "text" && block.text === PLAN_ON.text);
  // The mode is told here and not in the system prompt, which must stay the same to stay cached.
  const notes = [
    ...(last?.stop === "cut" ? [WAS_INTERRUPTED] : []),
    ...(setup.mode === "plan" ? [PLAN_ON] : wasPlanning ? [PLAN_OFF] : []),
  ];
  journal.add({ role: "user", id, content: [...notes, ...prompt], provider: splitModel(session.modelName).provider });
}

async function askModel({ session, signal, emit }: Turn): Promise<void> {
  const { journal } = session;
  const id = newMessageId();
  const shownId = shownMessageId(journal, id);
  const show = ({ type, text }: ModelEvent): Promise<void> => {
    if (type === "notice") return emit({ type, text });
    if (type === "thought") return emit({ type, messageId: `${id}-thought`, text });
    journal.note({ type: "text", messageId: id, text });
    return emit({ type, messageId: shownId, text });
  };
  const onItem = async (events: ModelEvent[]): Promise<void> => void (await Promise.all(events.map(show)));
  const { message, tokens } = await session.model.complete((await session.equipment()).prefix, journal.messages, {
    signal,
    onItem,
  });

  // Some servers give no ids, or the same ones in every answer. The editor and the logs need them unique.
  const ids = new Set([""]);
  for (const call of toolUses(message)) {
    if (ids.has(call.tool_use_id) || journal.has(call.tool_use_id))
      call.tool_use_id = `call_${randomUUID().slice(0, 23)}`;
    ids.add(call.tool_use_id);
  }
  journal.add({ ...message, id });
  session.window = tokens.window;
  await emit({ type: "usage", ...tokens });
}

/** An answer that goes on after a break is one message to the user, under the id of its first part. */
function shownMessageId({ messages }: Journal, id: string): string {
  let first = id;
  for (let index = messages.length - 1; messages[index - 1]?.stop === "cut"; index -= 2) {
    if (!messages[index]?.content.every((block) => block.type === "text" && block.internalOnly)) break;
    first = messages[index - 1]?.id ?? first;
  }
  return first;
}
