import { afterThisTest, setUp } from "../support/cortex.ts";
import { callsTool } from "../support/model.ts";
import { researcherAnd, stepOf } from "../support/researcher.ts";
import { gate } from "../support/signal.ts";
import { html, Site } from "../support/site.ts";

export async function startSite(routes?) {
  const site = await new Site(routes).start();
  afterThisTest(() => site.stop());
  return site;
}

/** A site with one page that comes at once, and one that comes when `release` is called. */
export async function slowSite() {
  const { open, opened } = gate();
  const site = await startSite({
    "/quick": html("Quick", "Otters float on their backs."),
    "/slow": (_, response) => opened.then(() => response.end(html("Slow", "Otters float in rafts, holding paws."))),
  });
  const asked = (times) => site.changed.until(() => site.count("/slow") >= times);
  return { site, release: open, asked, research: site.searxng(() => ["/quick", "/slow"]) };
}

/** With no `model` there is no model source. No search service is used but the stand-ins that `research` names. */
export async function setUpResearch({ research = {}, network, homeFiles, ...options } = {}) {
  const settings = { research: { services: [], ...research }, network };
  const world = await setUp({
    dialect: options.model ? "openai" : "none",
    ...options,
    homeFiles: { "settings.json": settings, ...homeFiles },
  });
  const cortex = async (...args) => {
    const { stdout, stderr } = await world.run(["research", ...args, "--json"]);
    if (stderr) throw new Error(stderr);
    return JSON.parse(stdout);
  };
  return { ...world, cortex };
}

export const locationsIn = ({ report }) => report.sources.map(({ location }) => location).sort();

export const AGENT_TURNS = { _meta: { symmacp: { agentTurns: true } } };

/** The reports in the latest request of the session. */
export function reportsIn(model) {
  const { messages } = model.requests.findLast((request) => !stepOf(request));
  return messages.flatMap(({ text }) => text.match(/<research-complete>.*?<\/research-complete>/gs) ?? []);
}

export const begin = callsTool("begin_research", { question: "Do otters float?" });
export const jobIn = (editor) =>
  /Research job `(\w+)` has started. Its report will be at `(.+?)`/.exec(editor.text()).slice(1);
export const counts = (editor) =>
  editor.updates("session_info_update").flatMap((it) => it._meta?.cortex.research.running ?? []);
export const untilNoJobs = (editor) => editor.until(() => counts(editor).at(-1) === 0);

/** An open session, whose jobs read `slowSite`. */
export async function startSession(replies, capabilities = {}) {
  const site = await slowSite();
  const world = await setUpResearch({ research: site.research, model: researcherAnd(replies) });
  const editor = await world.connect({ capabilities });
  await editor.open();
  return { ...site, ...world, editor };
}
