/** The slash commands of the agent. They are answered here, and the model never sees them. */
import type { AvailableCommand, ContentBlock } from "@agentclientprotocol/sdk/unstable";
import type { Mode } from "../permissions/judge.ts";
import type { Setup } from "../session/protocol.ts";
import { parseModel } from "./config-options.ts";

/** What a command does. With `prompt`, a turn follows. */
export type CommandEffect = { reply: string; change?: Partial<Setup>; prompt?: string };

type Command = AvailableCommand & { run: (argument: string, setup: Setup) => CommandEffect };

function modeCommand(name: string, mode: Mode, description: string): Command {
  return {
    name,
    description,
    input: { hint: "a prompt to run in that mode (optional)" },
    run: (prompt) => ({ reply: `The mode is now ${mode}.`, change: { mode }, prompt }),
  };
}

const COMMANDS: Command[] = [
  modeCommand("plan", "plan", "Plan first, and change nothing until you approve"),
  modeCommand("plan-off", "standard", "Leave plan mode"),
  modeCommand("bypass", "bypass", "Stop asking before edits and commands"),
  modeCommand("bypass-off", "standard", "Ask before edits and commands again"),
  {
    name: "model",
    description: "Show or change the model",
    input: { hint: "provider/model" },
    run(name, setup): CommandEffect {
      if (!name) return { reply: `The model is ${setup.model}.` };
      const model = parseModel(name, setup.model);
      return { reply: `The model is now ${model}.`, change: { model } };
    },
  },
  {
    name: "help",
    description: "List the commands",
    run: () => ({ reply: COMMANDS.map(({ name, description }) => `- \`/${name}\`: ${description}`).join("\n") }),
  },
];

export const AVAILABLE_COMMANDS: AvailableCommand[] = COMMANDS.map(({ run: _, ...command }) => command);

/** Undefined if the prompt does not start with a known command. It may just start with a path. */
export function runCommand([first]: ContentBlock[], setup: Setup): CommandEffect | undefined {
  const [, name, argument = ""] = (first?.type === "text" && /^\s*\/([\w-]+)(?:\s(.*))?$/s.exec(first.text)) || [];
  return COMMANDS.find((command) => command.name === name)?.run(argument.trim(), setup);
}
