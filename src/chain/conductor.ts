/** Joins the editor, the links and the agent into one chain. */
import { type Deliver, failure, isRequest, type Request, rpcError, success } from "./json-rpc.ts";

export type { Deliver };

/** One link. What it does not deal with, it passes on unchanged and in order. */
export type Link = { fromEditor: Deliver; fromAgent: Deliver };
export type Neighbours = { toEditor: Deliver; toAgent: Deliver };

export type Chain = {
  toEditor: Deliver;
  /** From the editor's end to the agent's. */
  links: ((neighbours: Neighbours) => Link)[];
  /** Connects the last link, given the way back up the chain. */
  agent: (toEditor: Deliver) => Deliver;
  /** Requests about cortex itself, which are answered here whatever the agent is. */
  methods: Map<string, (request: Request) => unknown>;
};

/** Returns where the editor's messages go in. */
export function conduct({ toEditor, links, agent, methods }: Chain): Deliver {
  const connect = ([createLink, ...rest]: Chain["links"], toEditor: Deliver): Deliver => {
    if (!createLink) return agent(toEditor);
    const link = createLink({ toEditor, toAgent: (message) => toAgent(message) });
    const toAgent = connect(rest, (message) => link.fromAgent(message));
    return (message) => link.fromEditor(message);
  };
  const toFirstLink = connect(links, toEditor);

  async function answer(request: Request, method: (request: Request) => unknown): Promise<void> {
    try {
      toEditor(success(request.id, await method(request)));
    } catch (error) {
      toEditor(failure(request.id, rpcError(error)));
    }
  }

  return (message) => {
    const method = isRequest(message) && methods.get(message.method);
    if (method) void answer(message, method);
    else toFirstLink(message);
  };
}
