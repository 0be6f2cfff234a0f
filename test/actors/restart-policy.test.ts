import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { decideRestart } from "../../src/actors/restart-policy.ts";

const policy = { restart: "permanent", budget: { restarts: 4, withinMs: 1_000 }, backoff: { firstMs: 10, maxMs: 50 } };

test("back-off doubles up to its limit, and then the budget is spent", () => {
  const after = (history) => decideRestart(policy, { crashed: true, now: 0 }, history);
  expect([[], [0], [0, 0], [0, 0, 0]].map((history) => after(history).delayMs)).toEqual([10, 20, 40, 50]);
  expect(after([0, 0, 0, 0])).toEqual({ next: "failed" });
});

test("for any crash times, a child fails exactly when its window already holds a full budget", () => {
  const property = fc.property(fc.array(fc.nat(600), { maxLength: 40 }), (gaps) => {
    const restarts = [];
    let [now, history] = [0, []];
    for (const gap of gaps) {
      now += gap;
      const decision = decideRestart(policy, { crashed: true, now }, history);
      expect(decision.next).toBe(restarts.filter((time) => now - time < 1_000).length >= 4 ? "failed" : "restarting");
      if (decision.next === "failed") return;
      restarts.push(now);
      history = decision.history;
    }
  });
  fc.assert(property, { seed: 1 });
});
