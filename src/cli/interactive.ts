/** `cortex` in a terminal: tells the client how to start the agent, and hands over to it. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { Command } from "commander";
import { availableSources, HOW_TO_ADD_A_SOURCE } from "../gateway/sources.ts";
import { withAgentOptions } from "./commands/agent-options.ts";
import { checkedOptions } from "./options.ts";
import { type RunOptions, sessionLimits, sessionToResume } from "./run-options.ts";

declare const CORTEX_VERSION: string;

export const CORTEX: [string, string] = [process.execPath, join(import.meta.dirname, "cortex.cjs")];

/** The agent's options as a command line again, whichever options there are. */
export function agentFlags(given: Record<string, unknown>): string[] {
  return withAgentOptions(new Command()).options.flatMap((option) => {
    const value = given[option.attributeName()];
    if (option.negate || option.isBoolean()) return value === !option.negate ? `${option.long}` : [];
    return [value ?? []].flat().map((item) => `${option.long}=${item}`);
  });
}

/** Resolves with the exit code. */
export async function openTerminal(options: RunOptions): Promise<number> {
  const { workdir } = checkedOptions(options);
  const bundle = join(import.meta.dirname, "terminal.cjs");
  const { runTerminal }: typeof import("../terminal/main.ts") = await import(bundle);
  return runTerminal({
    version: CORTEX_VERSION,
    agent: [...CORTEX, "acp", "serve", ...agentFlags(options)],
    cwd: workdir ?? process.cwd(),
    resume: sessionToResume(options),
    plan: options.plan,
    sessionMeta: { cortex: sessionLimits(options) },
    missingSource: async () => (availableSources().length > 0 ? undefined : HOW_TO_ADD_A_SOURCE),
    async logIn(): Promise<void> {
      await once(spawn(CORTEX[0], [CORTEX[1], "auth", "login"], { stdio: "inherit" }), "exit");
    },
  });
}
