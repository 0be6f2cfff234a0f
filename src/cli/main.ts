/** The command line. The files in `commands/` only define it: each command loads its own code when it runs. */
import { Command } from "commander";
import { Failure } from "../actors/failure.ts";
import { printable } from "../text/display.ts";
import { defineAcp } from "./commands/acp.ts";
import { defineAuth } from "./commands/auth.ts";
import { defineCompletion } from "./commands/completion.ts";
import { defineConversations } from "./commands/conversations.ts";
import { defineDoctor } from "./commands/doctor.ts";
import { addExamples } from "./commands/examples.ts";
import { defineMcp } from "./commands/mcp.ts";
import { definePlugin } from "./commands/plugin.ts";
import { defineProxy } from "./commands/proxy.ts";
import { defineResearch } from "./commands/research.ts";
import { defineSession } from "./commands/session.ts";
import { defineSetup } from "./commands/setup.ts";

declare const CORTEX_VERSION: string;

const program = new Command("cortex")
  .description("A coding agent for the terminal, and for editors that speak the Agent Client Protocol.")
  .version(CORTEX_VERSION)
  // Or `cortex mcp add NAME python -m server` would lose its -m.
  .enablePositionalOptions()
  .showHelpAfterError("Run cortex --help for usage.")
  .helpCommand(true);

defineSession(program);
defineAcp(program);
defineMcp(program);
defineAuth(program);
defineResearch(program);
definePlugin(program);
defineProxy(program);
defineSetup(program);
defineConversations(program);
defineDoctor(program);
defineCompletion(program);
addExamples(program);

// Whoever was reading has gone, as with `| head`. A command that should then stop listens for itself.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

program.parseAsync().catch((error) => {
  process.stderr.write(`cortex: ${printable(error instanceof Failure ? error.message : error.stack)}\n`);
  process.exit(1);
});
