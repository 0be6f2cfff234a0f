/** The calls that the model makes. Each one with a side effect leaves its id where `runsOf` finds it. */
import { promptOf } from "./record.ts";

const marking = (id, { ledger }, rest) => `trap '' TERM HUP; echo ${id} >> ${ledger}; ${rest}`;

/** `success` is in the result of one that worked. `asks`: it needs approval, outside bypass mode. */
export const TOOLS = {
  read: {
    weight: 3,
    success: () => "the end of the notes",
    call: () => ({ name: "read", input: { file_path: "notes.txt" } }),
  },
  command: {
    weight: 4,
    asks: true,
    success: (id) => `Did ${id}.`,
    call: (id, { dice }, world) => ({
      name: "bash",
      input: { command: marking(id, world, `echo Working; sleep 0.${dice.below(4)}; echo Did ${id}.`) },
    }),
  },
  job: {
    weight: 1,
    asks: true,
    isLate: true,
    success: () => "Started in the background",
    call: (id, _, world) => ({
      name: "bash",
      input: { command: marking(id, world, "sleep 600; true"), run_in_background: true, timeout_ms: 5_000 },
    }),
  },
  edit: {
    weight: 2,
    asks: true,
    after: ({ session }) => ({ name: "read", input: { file_path: session.file } }),
    success: () => "Edited",
    call: (id, { session }) => ({
      name: "edit",
      input: { file_path: session.file, old_string: "END", new_string: `${id}\nEND` },
    }),
  },
  mcp: {
    weight: 4,
    asks: true,
    success: (id) => `Did ${id}.`,
    call: (id, { dice }) => ({ name: "mcp__tally__mark", input: { id, ms: dice.below(300) } }),
  },
  editor: {
    weight: 1,
    success: (id) => `Did ${id}.`,
    call: (id, { dice }) => ({ name: "mark", input: { id, ms: dice.below(300) } }),
  },
  task: {
    weight: 2,
    call(id, turn, { record }) {
      const delegated = record.addTurn(turn.dice, turn.session, turn);
      record.calls.get(id).delegated = delegated;
      return { name: "task", input: { prompt: promptOf(delegated) } };
    },
  },
};

/** How often each call has run, by the marks in the ledger and in the edited files. */
export function runsOf({ workspace, sessions }) {
  const runs = new Map();
  const marks = ["ledger", ...sessions.map(({ file }) => file)].flatMap((file) => workspace.read(file).split("\n"));
  for (const id of marks) runs.set(id, (runs.get(id) ?? 0) + 1);
  return runs;
}
