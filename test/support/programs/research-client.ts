/** Holds the research actor as a proxy would. Makes each call that its parent sends, and sends back the answer. */
import { join } from "node:path";
import { Supervisor } from "../../../src/actors/supervisor.ts";
import { RESEARCH, researchChild } from "../../../src/research/protocol.ts";

const supervisor = new Supervisor(console.error);
supervisor.add({
  ...researchChild,
  placement: { in: "process", entry: join(import.meta.dirname, "../dist/research.cjs") },
});

process.on("message", async ({ number, name, body }) => {
  const answer = await supervisor
    .ref(RESEARCH)
    .call(name, body)
    .catch(({ code }) => ({ failure: code }));
  process.send({ number, answer });
});
process.on("disconnect", () => supervisor.shutdown());
