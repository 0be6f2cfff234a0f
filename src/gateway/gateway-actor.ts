/** The one actor that talks to model providers and holds their credentials. */

import { setTimeout as delay } from "node:timers/promises";
import PQueue from "p-queue";
import { toAbortSignal } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import type { Actor, HandlerContext } from "../actors/protocol.ts";
import { readSettings } from "../settings/settings.ts";
import { type Conversation, Conversations } from "./conversations.ts";
import type { Dialect } from "./dialect.ts";
import { exchange } from "./exchange.ts";
import { Fault } from "./faults.ts";
import { DIALECTS, Models } from "./models.ts";
import type { Completion, GatewayProtocol, ModelEvent } from "./protocol.ts";
import { retryDelayMs } from "./retry-policy.ts";
import { availableSources, sourceOf, splitModel } from "./sources.ts";

const CONCURRENT_REQUESTS = 32;
/** For a server that reports no usage. */
const BYTES_PER_TOKEN = 4;

type Context = HandlerContext<ModelEvent[]>;

export const gatewayActor: Actor<undefined, GatewayProtocol> = () => {
  const conversations = new Conversations();
  const models = new Models();
  const queue = new PQueue({ concurrency: CONCURRENT_REQUESTS });

  async function complete(conversation: Conversation, context: Context): Promise<Completion> {
    const { signal } = context;
    const source = sourceOf(conversation.prefix.model);
    const dialect = DIALECTS[source.dialect];
    const { idleTimeoutMs, contextWindow } = (await readSettings()).model;
    const model = await models.resolve(source, splitModel(conversation.prefix.model).model, signal);

    return withRetries(conversation, dialect, context, async (emit) => {
      const body = dialect.encode(conversation, model);
      const draft = await queue.add(() => exchange({ source, dialect, body, idleTimeoutMs, signal, emit }));
      const { stop = "end_turn", echo, inputTokens = Math.ceil(body.length / BYTES_PER_TOKEN), outputTokens } = draft;
      return {
        message: { role: "assistant", content: draft.blocks(), provider: model.provider, model: model.id, stop, echo },
        tokens: {
          used: inputTokens + outputTokens,
          window: contextWindow ?? model.contextWindow ?? dialect.contextWindow,
        },
      };
    });
  }

  return {
    tasks: ["complete", "listModels"],
    handlers: {
      complete: (request, context) => complete(conversations.extend(request), context),
      async listModels(): Promise<string[]> {
        const lists = await Promise.all(availableSources().map((source) => models.list(source)));
        return lists.flat().map(({ provider, id }) => `${provider}/${id}`);
      },
    },
  };
};

/** Tries again only while no text has been sent on, because the editor cannot take text back. */
async function withRetries(
  conversation: Conversation,
  dialect: Dialect,
  { signal, emit }: Context,
  attempt: (emit: Context["emit"]) => Promise<Completion>,
): Promise<Completion> {
  const notify = (text: string): Promise<void> => emit([{ type: "notice", text }]);
  let spoke = false;
  for (let retries = 0; ; ) {
    try {
      return await attempt((events) => {
        spoke ||= events.some(({ type }) => type === "text");
        return emit(events);
      });
    } catch (fault) {
      if (!(fault instanceof Fault)) throw fault;
      if (!spoke && /image|multimodal|vision/i.test(fault.message) && conversation.dropImages()) {
        await notify(`The model did not accept an image, so it goes on without. ${fault.message}`);
        continue;
      }
      if (!spoke && fault.kind === "rejected" && dialect.adapt(conversation, fault.message)) continue;
      const waitMs = retryDelayMs(fault, retries++, Math.random());
      if (waitMs === undefined) throw fault;
      if (fault.kind === "busy") await notify(`${fault.message} Trying again in ${Math.ceil(waitMs / 1000)} s.`);
      await delay(waitMs, undefined, { signal: toAbortSignal(signal) });
      if (spoke) throw new Failure("interrupted", fault.message);
    }
  }
}
