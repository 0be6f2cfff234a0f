/** The hooks around one tool call. They can refuse it or spare a question, and never lift a refusal. */
import { Failure } from "../actors/failure.ts";
import { judge, type Policy, type Verdict } from "../permissions/judge.ts";
import type { Outcome, Step } from "../tools/tool.ts";
import { fireHooks } from "./hook-events.ts";
import type { HookSite, Said } from "./hooks.ts";

type Input = Record<string, unknown>;

/** The step is made from the input as the hooks left it, so a changed input is judged like any other. */
export async function judgedStep(
  { name, input: asked }: { name: string; input: Input },
  prepare: (input: Input) => Step,
  policy: Policy,
  site: HookSite,
): Promise<{ step: Step; verdict: Verdict }> {
  if (site.session.setup.extensions.hooks.length === 0) {
    const step = prepare(asked);
    return { step, verdict: judge(name, step.access, policy) };
  }
  const about = { subject: name, tool_name: name };
  const before = await fireHooks("PreToolUse", { ...about, tool_input: asked }, site);
  const input = { ...asked, ...before.input };
  const facts = { ...about, tool_input: input };
  const step = prepare(input);
  let verdict = amended(judge(name, step.access, policy), before, step, policy);
  if (verdict.effect === "ask")
    verdict = amended(verdict, await fireHooks("PermissionRequest", facts, site), step, policy);
  if (verdict.effect === "ask") {
    await fireHooks(
      "Notification",
      { subject: "permission_prompt", message: `cortex asks for leave: ${step.title}` },
      site,
    );
  }

  const run = async (): Promise<Outcome> => {
    const outcome = await step.run();
    const response = { output: outcome.text, success: !outcome.failed };
    const after = await fireHooks("PostToolUse", { ...facts, tool_response: response }, site).catch((error): Said => {
      // The call has been made, and its outcome must not be lost.
      if (error instanceof Failure) return { context: [] };
      throw error;
    });
    const notes = [...before.context, ...after.context, ...(after.block ? [after.block] : [])];
    return { ...outcome, text: [outcome.text, ...notes.map((note) => `[From a hook: ${note}]`)].join("\n") };
  };
  return { step: { ...step, run }, verdict };
}

function amended(verdict: Verdict, { block, permission }: Said, { access }: Step, { forbidsBypass }: Policy): Verdict {
  if (verdict.effect === "deny") return verdict;
  if (block !== undefined) return { effect: "deny", reason: `A hook blocked this call: ${block}` };
  if (verdict.effect === "allow") return permission === "ask" ? { effect: "ask", warnings: [], reaches: [] } : verdict;
  // Secrets, other folders and a plan stay the user's to decide.
  const isUsual = verdict.warnings.length === 0 && access.type !== "leave_plan";
  return permission === "allow" && isUsual && !forbidsBypass ? { effect: "allow" } : verdict;
}
