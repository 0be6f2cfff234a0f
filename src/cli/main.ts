/** The command line. The files in `commands/` only define it: each command loads its own code when it runs. */
import { Command } from "commander";
import type { AgentOptions } from "../acp/sessions.ts";
import { Failure } from "../actors/failure.ts";
import { printable } from "../text/display.ts";
import { defineAcp } from "./commands/acp.ts";
import { withAgentOptions } from "./commands/agent-options.ts";
import { defineAuth } from "./commands/auth.ts";
import { defineMcp } from "./commands/mcp.ts";
import { defineResearch } from "./commands/research.ts";
import { defineSetup } from "./commands/setup.ts";

declare const CORTEX_VERSION: string;

const program = withAgentOptions(new Command("cortex"))
  .description("A coding agent for editors that speak the Agent Client Protocol.")
  .version(CORTEX_VERSION)
  .option("-p, --print <prompt>", "run one prompt, print the answer and exit")
  // Or `cortex mcp add NAME python -m server` would lose its -m.
  .enablePositionalOptions()
  .showHelpAfterError("Run cortex --help for usage.")
  .addHelpText("after", '\nExamples:\n  cortex -p "Explain this project"\n  cortex setup zed')
  .argument("[command]")
  .usage("[options] [command]")
  .helpCommand(true)
  .action(async (command: string | undefined, { print, ...options }: AgentOptions & { print?: string }) => {
    if (command !== undefined)
      program.error(`error: unknown command '${printable(command)}'. To run a prompt, use -p "PROMPT".`);
    if (print === undefined) return program.help();
    const { printAnswer } = await import("./print.ts");
    process.exit(await printAnswer(print, options));
  });

defineAcp(program);
defineMcp(program);
defineAuth(program);
defineResearch(program);
defineSetup(program);

program.parseAsync().catch((error) => {
  process.stderr.write(`cortex: ${printable(error instanceof Failure ? error.message : error.stack)}\n`);
  process.exit(1);
});
