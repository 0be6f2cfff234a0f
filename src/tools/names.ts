/** Kept apart from the tools, so that the supervisor can know their names without loading them. */
export const BUILT_IN_NAMES = [
  "read",
  "write",
  "edit",
  "bash",
  "bash_output",
  "kill_shell",
  "glob",
  "grep",
  "web_search",
  "web_fetch",
  "system_todo_write",
  "exit_plan_mode",
  "task",
  "tool_search",
  "sql_execute",
  "skill",
] as const;

export type BuiltInName = (typeof BUILT_IN_NAMES)[number];

/** Rules, hooks and agents that were written for CoCo Desktop or Claude Code know some tools by other names. */
const OTHER_NAMES = new Map<string, string[]>(
  Object.entries({
    edit: ["MultiEdit"],
    bash_output: ["BashOutput"],
    kill_shell: ["KillShell"],
    web_search: ["WebSearch"],
    web_fetch: ["WebFetch"],
    system_todo_write: ["TodoWrite"],
    exit_plan_mode: ["ExitPlanMode"],
    sql_execute: ["snowflake_sql_execute"],
  } satisfies Partial<Record<BuiltInName, string[]>>),
);

export function namesOf(tool: string): string[] {
  return [tool, ...(OTHER_NAMES.get(tool) ?? [])];
}
