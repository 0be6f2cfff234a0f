/** Long sessions, many sessions and recovery. Give the names of some parts to run only those. */
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import { ScriptedModel, says, stalls } from "../support/model.ts";
import { descendantsOf } from "../support/processes.ts";
import { gate } from "../support/signal.ts";
import { isSummaryRequest } from "../support/small-model.ts";
import { median, mediansMs, ms, report, setUp, timed, times } from "./measure.ts";

const ANSWER = "The supervisor restarts a child that fails, and each restart waits longer than the last. ".repeat(4);

async function repeated(runs, work) {
  const results = [];
  for (let count = 0; count < runs; count++) results.push(await work(count));
  return results;
}

/** The proportional set size of cortex and all below it. Linux only. */
function megabytes({ process: { pid } }) {
  const sizes = [pid, ...descendantsOf(pid).map(({ pid }) => pid)].map(
    (pid) => /^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))[1] / 1024,
  );
  return Math.round(sizes.reduce((sum, size) => sum + size));
}

/** The processor time that cortex and all below it have used, which other work on the machine hardly changes. */
function processorMs({ process: { pid } }) {
  const ticks = [pid, ...descendantsOf(pid).map(({ pid }) => pid)].flatMap((pid) =>
    readFileSync(`/proc/${pid}/stat`, "utf8")
      .replace(/^.*\) /s, "")
      .split(" ")
      .slice(11, 13),
  );
  return ticks.reduce((sum, count) => sum + count * 10, 0);
}

const PARTS = {
  async turns({ connect, model, home }) {
    home.write("settings.json", { model: { contextWindow: 32_000 } });
    let summaries = 0;
    model.improvise = (request) => {
      model.requests.length = 0;
      if (isSummaryRequest(request)) summaries++;
      return says(ANSWER);
    };
    const editor = await connect();
    const turnIn = (sessionId) => async () => {
      editor.messages.length = 0;
      await editor.prompt("And what then?", sessionId);
    };
    const [short, long, young] = await repeated(3, async () => (await editor.open()).sessionId);
    const [sizes, costs] = [[], []];
    for (let thousand = 0; thousand < 10; thousand++) {
      const before = processorMs(editor);
      await repeated(1_000, turnIn(long));
      costs.push(((processorMs(editor) - before) / 1_000).toFixed(1));
      sizes.push(megabytes(editor));
    }
    const summariesOfLong = summaries;
    // Taken in turn in one process, so that neither warming up nor the machine's load favours one of them.
    const [early, late] = await mediansMs({ warmUps: 50, runs: 100 }, turnIn(young), turnIn(long));
    await repeated(1_000, turnIn(short));
    await editor.quit();

    report(`turn 100, and a turn after 10000 and ${summariesOfLong} summaries`, `${ms(early)} and ${ms(late)}`);
    report("the later against the earlier", times(late, early), "at most 1.5×");
    report("processor time of a turn, in each thousand", `${costs.join(" ")} ms`, "levels off");
    report("memory after each thousand turns", `${sizes.join(" ")} MB`, "levels off");

    const reopen = async (sessionId) => {
      const next = await connect();
      const loadMs = await timed(() => next.open("load", { sessionId }));
      const promptMs = await timed(() => next.prompt());
      await next.quit();
      return { loadMs, promptMs };
    };
    const [few, many] = [await repeated(3, () => reopen(short)), await repeated(3, () => reopen(long))];
    for (const [figure, key] of [
      ["load", "loadMs"],
      ["first turn after a load", "promptMs"],
    ]) {
      const [a, b] = [few, many].map((samples) => Math.round(median(samples.map((sample) => sample[key]))));
      report(`${figure} of 1000 and of 10000 turns`, `${a} ms and ${b} ms`, "at most 10 times");
    }
  },

  async list({ connect, home, workspace }) {
    const first = await connect();
    const { sessionId } = await first.open();
    await first.prompt();
    await first.quit();
    const files = ["info", "transcript", "intents", "history.jsonl", "json"].map((suffix) => [
      suffix,
      home.read(`conversations/${sessionId}.${suffix}`),
    ]);
    for (const id of Array.from({ length: 4_999 }, randomUUID))
      for (const [suffix, text] of files) home.write(`conversations/${id}.${suffix}`, text.replaceAll(sessionId, id));

    const lists = { "": {}, " in their folder": { cwd: workspace.root }, " in another folder": { cwd: home.root } };
    for (const [where, params] of Object.entries(lists)) {
      const samples = await repeated(5, async () => {
        const editor = await connect();
        return timed(() => editor.request("session/list", params)).finally(() => editor.quit());
      });
      report(`first page of 5000 sessions${where}`, ms(median(samples)), "under 200 ms");
    }
    const editor = await connect();
    let [cursor, count] = [undefined, 0];
    const allMs = await timed(async () => {
      do {
        const page = await editor.request("session/list", { cursor });
        [cursor, count] = [page.nextCursor, count + page.sessions.length];
      } while (cursor);
    });
    report(`every page of ${count} sessions`, ms(allMs));
    await editor.quit();
  },

  async open({ connect }) {
    const editor = await connect();
    await repeated(200, () => editor.open().then(() => editor.prompt()));
    report("200 open sessions of one turn each", `${megabytes(editor)} MB`, "under 200 MB");
    await editor.quit();
  },

  async streams({ connect, model }) {
    const [editor, allBegun] = [await connect(), gate()];
    const wordsFor = (id) => Array.from({ length: 500 }, (_, index) => `${id.slice(0, 8)}-${index} `);
    model.improvise = async ({ messages }) => {
      if (model.requests.length === 50) allBegun.open();
      await allBegun.opened;
      return { text: wordsFor(messages[0].text), paceMs: 5 };
    };
    const ids = await repeated(50, async () => (await editor.open()).sessionId);
    const allMs = await timed(() => Promise.all(ids.map((id) => editor.prompt(id, id))));
    const whole = ids.filter((id) => editor.text("agent_message_chunk", id) === wordsFor(id).join(""));
    report("streams of 50 at once that arrive whole", `${whole.length} in ${ms(allMs)}`, "50");
    await editor.quit();
  },

  async recovery({ connect, model }) {
    const editor = await connect();
    await editor.open();
    const kills = {
      "a session": () => () => editor.restartActor(),
      "the gateway": (pid) => () => process.kill(pid, "SIGKILL"),
    };
    for (const [victim, aim] of Object.entries(kills)) {
      const samples = await repeated(11, async () => {
        editor.messages.length = 0;
        model.script = [stalls("Before"), says("After")];
        const reply = editor.prompt();
        await editor.untilText("Before");
        const kill = aim((await editor.actor("gateway")).pid);
        // A kill comes out of the blue, and not while the last one's successor is still loading.
        await delay(300);
        return timed(() => Promise.all([kill(), editor.untilText("After")])).finally(() => reply);
      });
      report(`from a kill of ${victim} to the next word`, ms(median(samples)), "under 250 ms");
    }
    await editor.quit();
  },
};

const chosen = process.argv.slice(2);
for (const name of chosen.length > 0 ? chosen : Object.keys(PARTS)) {
  const model = await new ScriptedModel().start();
  await PARTS[name]({ ...setUp({ model }), model });
  model.stop();
}
