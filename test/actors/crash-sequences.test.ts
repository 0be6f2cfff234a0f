/** Random sequences of calls, crashes, sleeps and cancels, against three supervised actors. */
import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { DEFAULT_POLICY } from "../../src/actors/child-spec.ts";
import { Supervisor } from "../../src/actors/supervisor.ts";

const IDS = ["a", "b", "c"];
const DELIVERIES = 3;
const POLICY = {
  ...DEFAULT_POLICY,
  budget: { restarts: 4, withinMs: 60_000 },
  backoff: { firstMs: 0, maxMs: 0 },
  mailboxCapacity: 2,
  redeliver: { names: ["repeatable"], deliveries: DELIVERIES },
};

const step = fc.record({
  id: fc.constantFrom(...IDS),
  action: fc.constantFrom("once", "repeatable", "task", "crash", "sleep", "revive", "cancel"),
  /** How many deliveries of this message crash its actor. */
  poison: fc.constantFrom(0, 0, 0, 1, 2, 99),
  next: fc.constantFrom("at once", "after a tick", "after a timer"),
});

async function play(steps) {
  const supervisor = new Supervisor(() => {});
  const [handled, lives] = [steps.map(() => 0), []];
  const actor = (id, { signal }) => {
    const rivals = lives.filter((life) => life.id === id && !life.signal.aborted).length;
    lives.push({ id, signal, rivals });
    const handle = async (number) => {
      if (handled[number]++ < steps[number].poison) throw new Error("poisoned");
      if (number % 2) await delay(0);
      return number;
    };
    return { tasks: ["task"], handlers: { once: handle, repeatable: handle, task: handle } };
  };
  for (const id of IDS) supervisor.add({ ...POLICY, id, args: () => id, placement: { in: "inline", actor } });

  const [outcomes, waits, controllers] = [[], [], new Map()];
  for (const [number, { id, action, next }] of steps.entries()) {
    const child = supervisor.child(id);
    if (action === "crash") waits.push(child.crash("killed"));
    else if (action === "sleep") waits.push(child.sleep());
    else if (action === "revive") child.revive();
    else if (action === "cancel") controllers.get(id)?.abort();
    else {
      const { signal } = controllers.set(id, new AbortController()).get(id);
      const reply = supervisor.ref(id).call(action, number, { signal });
      waits.push(reply.catch(({ code }) => code).then((outcome) => outcomes.push({ number, outcome })));
    }
    if (next !== "at once") await (next === "after a tick" ? undefined : delay(0));
  }
  // A call or a restart that never settled would hang here.
  await Promise.all(waits);
  const statuses = supervisor.inspect();
  await supervisor.shutdown();
  return { handled, lives, outcomes, statuses };
}

test("every call settles, none runs more often than its spec allows, and a crash stays with its actor", async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 40, size: "max" }), async (steps) => {
    const { handled, lives, outcomes, statuses } = await play(steps);
    const isHarmed = (id) => steps.some((it) => it.id === id && (it.action === "crash" || it.poison > 0));
    for (const { number, outcome } of outcomes) {
      const { id, action } = steps[number];
      const failures = isHarmed(id) ? [action === "repeatable" ? "set_aside" : "actor_died", "actor_failed"] : [];
      expect([number, "cancelled", ...failures]).toContain(outcome);
      expect(handled[number]).toBeLessThanOrEqual(action === "repeatable" ? DELIVERIES : 1);
    }
    for (const { id, restarts } of statuses) if (!isHarmed(id)) expect(restarts).toBe(0);
    // No two incarnations of one actor ever overlap, and none outlives the supervisor.
    expect(lives.filter(({ rivals, signal }) => rivals > 0 || !signal.aborted)).toEqual([]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
