/** What proxies add to a turn and to streaming. Chains are measured in turn, several processes of each. */
import { resolve } from "node:path";
import { ScriptedModel, says } from "../support/model.ts";
import { median, mediansMs, ms, report, setUp } from "./measure.ts";

const DELTAS = 20_000;
const PROCESSES = 3;
const NONE = ["--no-default-proxies"];
const PROGRAM = `'${process.execPath}' '${resolve(".build/outside-proxy.js")}'`;

const model = await new ScriptedModel().start();
const { connect, workspace } = setUp({ model: { url: `${model.url}/v1` } });
workspace.write("idle.js", "export default {};");

const many = (count, spec) => [...NONE, ...Array.from({ length: count }, () => ["--proxy", spec]).flat()];

/** One prompt. The editor and the model forget it, so that neither slows the next. */
const prompting = (editor, reply) => async () => {
  model.script = [reply];
  await editor.prompt();
  editor.messages.length = 0;
  model.requests.length = 0;
};

/** For each chain, the time of a turn with a one-chunk answer, and of one with a long stream. */
async function measure(chains, processes = 1) {
  const samples = chains.map(() => ({ turns: [], streams: [] }));
  for (let round = 0; round < processes; round++) {
    const editors = await Promise.all(chains.map((args) => connect(...args)));
    const each = async (counts, reply, into) => {
      for (const editor of editors) await editor.open();
      const times = await mediansMs(counts, ...editors.map((editor) => prompting(editor, reply)));
      for (const [index, time] of times.entries()) samples[index][into].push(time);
    };
    await each({ runs: 150, warmUps: 50 }, says("Done."), "turns");
    await each({ runs: 5, warmUps: 1 }, says(...Array(DELTAS).fill("a ")), "streams");
    await Promise.all(editors.map((editor) => editor.quit()));
  }
  return samples.map(({ turns, streams }) => ({ turnMs: median(turns), streamMs: median(streams) }));
}

const [bare, usual] = await measure([NONE, []], PROCESSES);
report("A turn with no proxy", ms(bare.turnMs));
report("The default chain adds to a turn", ms(usual.turnMs - bare.turnMs), "under 0.3 ms");
report(`${DELTAS} deltas with no proxy`, ms(bare.streamMs));
report(
  "The default chain adds to streaming",
  `${((usual.streamMs / bare.streamMs - 1) * 100).toFixed(1)}%`,
  "under 10%",
);

for (const [kind, spec] of Object.entries({ programs: PROGRAM, "sandboxed modules": "./idle.js" })) {
  const counts = [1, 5, 10];
  const [none, ...chains] = await measure([NONE, ...counts.map((count) => many(count, spec))]);
  const apiece = (figure) =>
    chains.map((chain, index) => ms((chain[figure] - none[figure]) / counts[index])).join(", ");
  report(`Each of 1, 5, 10 pass-through ${kind} adds to a turn`, apiece("turnMs"), "level");
  report(`Each of 1, 5, 10 pass-through ${kind} adds to streaming`, apiece("streamMs"), "level");
}
model.stop();
