/** Replies for the scripted model that play the steps of a research job. By default it is honest and brief. */
import { says } from "./model.ts";

const STEPS = { plan: "Plan the research", notes: "Take notes", gaps: "Look for gaps", write: "Write the answer" };

export const stepOf = ({ system }) => Object.keys(STEPS).find((step) => system.includes(STEPS[step]));

export const leads = (...queries) => ({ leads: queries.map((query) => ({ question: `${query}?`, query })) });

const HONEST = {
  plan: () => leads(),
  notes: ([{ number, text }]) => ({
    findings: [{ claim: "The page says so.", quote: text.split("\n").at(-1), passage: number }],
  }),
  gaps: () => leads(),
  write: (findings) => ({
    sections: [{ heading: "Answer", statements: [{ text: "It is so.", findings: findings.map((it) => it.number) }] }],
  }),
};

/** A script for any number of requests. Each step gets the numbered passages or findings that it was shown. */
export function researcher(steps = {}) {
  const reply = async (request) => {
    const step = stepOf(request);
    const shown = request.messages[0].text.matchAll(/<(passage|finding) number="(\d+)">\n(.*?)\n<\/\1>/gs);
    const items = [...shown].map(([, , number, text]) => ({ number: Number(number), text }));
    const answer = await (steps[step] ?? HONEST[step])(items, HONEST[step]);
    return says(typeof answer === "string" ? answer : `\`\`\`json\n${JSON.stringify(answer)}\n\`\`\``);
  };
  return Array(500).fill(reply);
}

/** The same, for a model that a session talks to as well. That gets `replies` in order, and then "Done." */
export function researcherAnd(replies, steps = {}) {
  const [research] = researcher(steps);
  const waiting = [...replies];
  return Array(500).fill((request) => {
    const next = stepOf(request) ? research : (waiting.shift() ?? says("Done."));
    return typeof next === "function" ? next(request) : next;
  });
}
