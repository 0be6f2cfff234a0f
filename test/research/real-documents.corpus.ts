import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { ROOT } from "../support/cortex.ts";
import { callsTool, says } from "../support/model.ts";
import { leads, researcherAnd, stepOf } from "../support/researcher.ts";
import { gate } from "../support/signal.ts";
import { AGENT_TURNS, reportsIn, setUpResearch, startSite } from "./world.ts";

const CORPUS = join(ROOT, ".build/research-corpus");
const PDF = "/shared-mime-info-spec.pdf";
const HITS = { "unrelated histories": ["/git-merge.html", "/git-pull.html", "/git-log.html"], "glob weight": [PDF] };

test("a job over Git's manual and a PDF is killed twice while the user carries on, and one report arrives", async () => {
  const names = readdirSync(CORPUS).filter((name) => name.endsWith(".html"));
  const site = await startSite(
    Object.fromEntries(names.map((it) => [`/${it}`, readFileSync(join(CORPUS, it), "utf8")])),
  );
  const [download, writing] = [gate(), gate()];
  site.routes[PDF] = (_, response) =>
    download.opened.then(() => response.setHeader("content-type", "application/pdf").end(readFileSync(CORPUS + PDF)));
  const question = "How do I merge unrelated histories, and what is a MIME glob's default weight?";
  const { connect, model, cortex } = await setUpResearch({
    research: site.searxng((query) => HITS[query] ?? []),
    model: researcherAnd(
      [callsTool("begin_research", { question }), says("Started."), says("Four."), says("Here it is.")],
      {
        plan: () => leads(...Object.keys(HITS)),
        notes: ([{ number, text }]) => ({
          findings: [{ claim: "So it says.", quote: text.split(" ").slice(-10).join(" "), passage: number }],
        }),
        write: (findings, honest) => writing.opened.then(() => honest(findings)),
      },
    ),
  });
  const editor = await connect({ capabilities: AGENT_TURNS });
  await editor.open();
  const kill = async () => process.kill((await editor.actor("research")).pid, "SIGKILL");
  const reaches = (step) => model.changed.until(() => model.requests.map(stepOf).includes(step));

  expect(await editor.prompt("Look that up")).toEqual({ stopReason: "end_turn" });
  await Promise.all([reaches("notes"), site.changed.until(() => site.count(PDF) === 1)]);
  await kill();
  expect(await editor.prompt("What is two and two?")).toEqual({ stopReason: "end_turn" });
  download.open();
  await reaches("write");
  await kill();
  writing.open();
  await editor.untilText("Here it is.");
  await editor.prompt("Thanks");

  const [{ id }] = await cortex("list");
  const { report } = await cortex("show", id);
  expect(reportsIn(model)).toEqual([expect.stringContaining(report.markdown.trim())]);
  expect(report).toMatchObject({ kind: "findings", dropped: 0 });
  expect(report.sources.map(({ location }) => location)).toEqual([
    expect.stringMatching(/git-(merge|pull)/),
    site.url + PDF,
  ]);
  expect(await editor.actor("research")).toMatchObject({ restarts: 2 });
  expect(site.count("/git-merge.html")).toBe(1);
});
