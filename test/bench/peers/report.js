// Turns results (the shape that `run.js --json` prints) into a Markdown table.
import { median } from "./scenarios.js";

const number = (n) => (n === Infinity ? "over cap" : n.toFixed(n < 10 && n % 1 ? 1 : 0));

function cell(samples) {
  if (!samples) return "n/a";
  if (typeof samples[0] !== "boolean") return number(median(samples.map(Number)));
  const good = samples.filter(Boolean).length;
  return good === samples.length ? "yes" : good === 0 ? "NO" : `${good}/${samples.length}`;
}

/** cortex's median over the best peer's. */
function ratio(metric, results) {
  const { cortex, ...peers } = results;
  const medians = (list) =>
    list
      .map((r) => r.samples[metric])
      .filter((s) => s && typeof s[0] !== "boolean")
      .map((s) => median(s.map(Number)));
  const [[own], others] = [medians([cortex]), medians(Object.values(peers))];
  const value = own / (metric.endsWith("(%)") ? Math.max(...others) : Math.min(...others));
  return others.length && Number.isFinite(value) ? `${value.toFixed(2)}×` : "";
}

export function table(results) {
  const names = Object.keys(results);
  const compare = names.includes("cortex") && names.length > 1;
  const metrics = [...new Set(names.flatMap((name) => Object.keys(results[name].samples)))].sort(
    (a, b) => parseInt(a, 10) - parseInt(b, 10),
  );
  const head = ["median", "runs", ...names, ...(compare ? ["cortex / best peer"] : [])];
  const rows = metrics.map((metric) => {
    const samples = names.map((name) => results[name].samples[metric]);
    const runs = [...new Set(samples.filter(Boolean).map((s) => s.length))].sort((a, b) => a - b).join("/");
    return [metric, runs, ...samples.map(cell), ...(compare ? [ratio(metric, results)] : [])];
  });
  const errors = names.flatMap((name) => [...new Set(results[name].errors)].map((error) => `- ${name}, ${error}`));
  return [...[head, head.map(() => "---"), ...rows].map((row) => `| ${row.join(" | ")} |`), "", ...errors].join("\n");
}
