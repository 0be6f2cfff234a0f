import * as z from "zod";
import { defineTool } from "./tool.ts";

export const todo = defineTool({
  name: "system_todo_write",
  description:
    "Show the user your task list, for work of three steps or more. Send the whole list each time, " +
    "with one item in_progress.",
  input: z.object({
    todos: z.array(z.object({ content: z.string(), status: z.enum(["pending", "in_progress", "completed"]) })),
  }),
  kind: "think",
  afterCrash: "rerun",
  prepare: ({ todos }, { showPlan }) => ({
    title: "Update the task list",
    access: { type: "none" },
    async run() {
      await showPlan(todos.map((item) => ({ ...item, priority: "medium" })));
      return { text: "The task list was updated.", shown: [] };
    },
  }),
});
