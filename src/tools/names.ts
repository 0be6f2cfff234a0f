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
