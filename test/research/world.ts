import { afterThisTest, setUp } from "../support/cortex.ts";
import { Site } from "../support/site.ts";

export async function startSite(routes?) {
  const site = await new Site(routes).start();
  afterThisTest(() => site.stop());
  return site;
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
