import { answersStatus, says } from "./model.ts";

export const isSummaryRequest = ({ system }) => system.startsWith("You summarise");

/** Replies for a model whose window really is this small, at four bytes a token. It writes summaries by itself. */
export function smallWindow(model, window, reply, summary = () => says("SUMMARY")) {
  const seen = { overflows: [], summaries: 0 };
  const answer = (request) => {
    model.script.push(answer);
    const tokens = Math.ceil(JSON.stringify(request.body).length / 4);
    if (tokens > window) {
      seen.overflows.push(JSON.stringify(request.body));
      return answersStatus(400, `This model's maximum context length is ${window} tokens. You sent ${tokens}.`);
    }
    if (!isSummaryRequest(request)) return reply(request);
    seen.summaries++;
    return summary(request);
  };
  model.script = [answer];
  return seen;
}
