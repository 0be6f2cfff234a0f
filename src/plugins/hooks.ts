/** Runs the commands that are hooked to an event, and gathers what they say. */
import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { Scope, type Signal } from "../actors/cancellation.ts";
import { Failure, isFailure } from "../actors/failure.ts";
import type { Mode } from "../permissions/judge.ts";
import { managedRefusal } from "../permissions/policy.ts";
import { storing } from "../settings/home.ts";
import { pathOf } from "../store/files.ts";
import { clip, headline } from "../text/display.ts";
import { parseJson } from "../text/json.ts";
import { namesOf } from "../tools/names.ts";
import type { Shell } from "../tools/shell.ts";
import type { Hook } from "./extensions.ts";

const MAX_OUTPUT_LENGTH = 4 * 1024 * 1024;
const MAX_CONTEXT_LENGTH = 20_000;

export type HookEvent =
  | "PreToolUse"
  | "PermissionRequest"
  | "PostToolUse"
  | "Notification"
  | "UserPromptSubmit"
  | "SessionStart"
  | "SessionEnd"
  | "PreCompact"
  | "Stop"
  | "SubagentStop";

/** What hooks run in: a session's turn, or as much of one as they need. */
export type HookSite = {
  session: { setup: { sessionId: string; cwd: string; mode: Mode; extensions: { hooks: Hook[] } }; shell: Shell };
  signal: Signal;
  emit: (event: { type: "notice"; text: string }) => Promise<void>;
};

/** `subject` is what a matcher is tested on, such as the tool's name. The rest goes to the hook as it is. */
export type Facts = { subject?: string; tool_input?: Record<string, unknown>; [key: string]: unknown };

export type Said = {
  /** The reason, if one of them blocks. */
  block?: string;
  permission?: "allow" | "ask";
  input?: Record<string, unknown>;
  /** For the model. */
  context: string[];
};

/** One after another, so that each sees the input as the last left it. The first to block ends the round. */
export async function runHooks(
  hooks: Hook[],
  event: HookEvent,
  { subject, ...facts }: Facts,
  site: HookSite,
): Promise<Said> {
  const said: Said = { context: [] };
  for (const hook of hooks) {
    const matcher = new RegExp(`^(?:${hook.matcher})$`, "i");
    if (subject !== undefined && !namesOf(subject).some((name) => matcher.test(name))) continue;
    try {
      const payload = { ...facts, hook_event_name: event, tool_input: said.input ?? facts.tool_input };
      hear(await execute(hook, payload, site), event, said, site);
    } catch (error) {
      if (!isFailure(error, "hook_failed", "spawn_failed")) throw error;
      await site.emit({ type: "notice", text: `A ${event} hook in ${hook.source} failed: ${error.message}` });
    }
    if (said.block !== undefined) break;
  }
  return said;
}

type Ending = { code?: number; stdout: string; stderr: string };

async function execute(
  { command, root, timeoutMs }: Hook,
  payload: object,
  { session: { setup, shell }, signal }: HookSite,
): Promise<Ending> {
  const { sessionId, cwd, mode } = setup;
  const refusal = await managedRefusal("bash", { type: "command", command }, cwd);
  if (refusal) throw new Failure("hook_failed", refusal);

  // Programs get no pipe for their input, so it is a file, which the shell opens and then removes.
  const input = join(pathOf(sessionId, "output"), `hook-${randomUUID()}.json`);
  const common = { session_id: sessionId, transcript_path: pathOf(sessionId, "history"), cwd, permission_mode: mode };
  storing(input, () => {
    mkdirSync(dirname(input), { recursive: true, mode: 0o700 });
    writeFileSync(input, `${JSON.stringify({ ...common, ...payload })}\n`, { mode: 0o600 });
  });
  const variables = ["CORTEX", "CLAUDE"].flatMap((product) => [
    `${product}_PROJECT_DIR=${cwd}`,
    ...(root ? [`${product}_PLUGIN_ROOT=${root}`] : []),
  ]);
  const args = [
    "-c",
    'exec <"$0" && /bin/rm "$0" && exec /usr/bin/env "$@"',
    input,
    ...variables,
    "bash",
    "-c",
    command,
  ];
  const scope = new Scope(signal).expireIn(
    timeoutMs,
    () => new Failure("hook_failed", `it took over ${timeoutMs / 1000} s.`),
  );
  const texts = { stdout: "", stderr: "" };
  try {
    const { code } = await shell.runProgram(
      { file: "/bin/sh", args, cwd, mergeOutput: false },
      scope,
      ({ from, text }) => {
        if (texts[from].length < MAX_OUTPUT_LENGTH) texts[from] += text;
      },
    );
    return { code, stdout: texts.stdout.trim(), stderr: texts.stderr.trim() };
  } finally {
    scope.release();
    rmSync(input, { force: true });
  }
}

/** A field that is not understood must not cost the others, one of which may be a refusal. */
const text = z.string().optional().catch(undefined);
const answer = z.object({
  decision: text,
  reason: text,
  systemMessage: text,
  hookSpecificOutput: z
    .object({
      permissionDecision: text,
      permissionDecisionReason: text,
      updatedInput: z.record(z.string(), z.unknown()).optional().catch(undefined),
      additionalContext: text,
    })
    .catch({}),
});

function hear({ code, stdout, stderr }: Ending, event: HookEvent, said: Said, { emit }: HookSite): void {
  if (code !== 0 && code !== 2)
    throw new Failure("hook_failed", headline(`exit code ${code ?? "none"}. ${stderr}`, 300));
  const { data } = answer.safeParse(parseJson(stdout));
  const { permissionDecision, permissionDecisionReason, updatedInput, additionalContext } =
    data?.hookSpecificOutput ?? {};
  const decisions = [data?.decision, permissionDecision].map((word) => word?.toLowerCase());
  if (code === 2 || decisions.includes("block") || decisions.includes("deny")) {
    const reason = (code === 2 && stderr) || permissionDecisionReason || data?.reason || "It gave no reason.";
    said.block = clip(reason, MAX_CONTEXT_LENGTH);
  }
  if (decisions[1] === "ask" || (decisions[1] === "allow" && !said.permission)) said.permission = decisions[1];
  said.input = updatedInput ?? said.input;
  const context = data ? additionalContext : event === "SessionStart" || event === "UserPromptSubmit" ? stdout : "";
  if (context) said.context.push(clip(context, MAX_CONTEXT_LENGTH));
  if (data?.systemMessage) void emit({ type: "notice", text: headline(data.systemMessage, 1_000) });
}
