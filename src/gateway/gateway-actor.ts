/** The one actor that talks to model providers and holds their credentials. */

import { setTimeout as delay } from "node:timers/promises";
import PQueue from "p-queue";
import { type Signal, toAbortSignal } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import type { Actor, HandlerContext } from "../actors/protocol.ts";
import { readSettings } from "../settings/settings.ts";
import { type Conversation, Conversations } from "./conversations.ts";
import type { Dialect, Model } from "./dialect.ts";
import type { Draft } from "./draft.ts";
import { exchange } from "./exchange.ts";
import { Fault, windowNamedIn } from "./faults.ts";
import { DIALECTS, Models } from "./models.ts";
import type { Completion, GatewayProtocol, ModelEvent, ModelRequest } from "./protocol.ts";
import { retryDelayMs } from "./retry-policy.ts";
import { availableSources, type Source, sourceOf, splitModel } from "./sources.ts";
import { messageTokens, prefixTokens } from "./tokens.ts";

const CONCURRENT_REQUESTS = { inAll: 32, background: 6 };

type Context = HandlerContext<ModelEvent[]>;
type Target = { source: Source; dialect: Dialect; model: Model; window: number };

export const gatewayActor: Actor<undefined, GatewayProtocol> = () => {
  const conversations = new Conversations();
  const models = new Models();
  const queue = new PQueue({ concurrency: CONCURRENT_REQUESTS.inAll });
  const backgroundQueue = new PQueue({ concurrency: CONCURRENT_REQUESTS.background });
  const inTurn = <T>(work: () => Promise<T>, background = false): Promise<T> =>
    background ? backgroundQueue.add(() => queue.add(work, { priority: -1 })) : queue.add(work);

  async function targetOf(name: string, signal: Signal): Promise<Target> {
    const source = sourceOf(name);
    const dialect = DIALECTS[source.dialect];
    const model = await models.resolve(source, splitModel(name).model, signal);
    const window = (await readSettings()).model.contextWindow ?? model.contextWindow ?? dialect.contextWindow;
    return { source, dialect, model, window };
  }

  async function complete(request: ModelRequest, context: Context): Promise<Completion> {
    const { signal } = context;
    const conversation = conversations.extend(request);
    const { source, dialect, model, window } = await targetOf(conversation.prefix.model, signal);
    const { idleTimeoutMs } = (await readSettings()).model;
    const estimate = (): number => prefixTokens(conversation.prefix) + messageTokens(conversation.messages);
    if (model.cutsSilently && estimate() > window) {
      throw new Fault("overflow", `${model.id} is served with ${window} tokens, and this takes about ${estimate()}.`);
    }

    const draft = await withRetries(conversation, dialect, context, (emit) => {
      const body = dialect.encode(conversation, model);
      return inTurn(() => exchange({ source, dialect, body, idleTimeoutMs, signal, emit }), request.background);
    }).catch((error) => {
      if (error instanceof Fault && error.kind === "overflow") models.learnWindow(model, windowNamedIn(error));
      throw error;
    });
    const { stop = "end_turn", echo, inputTokens = estimate(), outputTokens } = draft;
    return {
      message: { role: "assistant", content: draft.blocks(), provider: model.provider, model: model.id, stop, echo },
      tokens: { used: inputTokens + outputTokens, window },
    };
  }

  return {
    tasks: ["complete", "contextWindow", "listModels"],
    handlers: {
      complete,
      contextWindow: async ({ model }, { signal }) => (await targetOf(model, signal)).window,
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
  attempt: (emit: Context["emit"]) => Promise<Draft>,
): Promise<Draft> {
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
      if (fault.kind === "busy" || fault.kind === "stalled")
        await notify(`${fault.message} Trying again in ${Math.ceil(waitMs / 1000)} s.`);
      await delay(waitMs, undefined, { signal: toAbortSignal(signal) });
      if (spoke) throw new Failure("interrupted", fault.message);
    }
  }
}
