import type { Command } from "commander";
import { withAgentOptions, withToolOptions } from "./agent-options.ts";
import { withChainOptions } from "./proxy.ts";

export function defineAcp(program: Command): void {
  const serving = program.command("acp").description("speak the Agent Client Protocol").command("serve");
  withChainOptions(withToolOptions(withAgentOptions(serving)))
    .description("serve one editor on stdin and stdout")
    .option("--login", "run `cortex auth login` instead, as an editor does to log in")
    .action(async ({ login }, command: Command) => {
      if (login) process.exit(await (await import("../auth.ts")).runAuth("login", command.optsWithGlobals()));
      const { serve } = await import("../serve.ts");
      await serve(command.optsWithGlobals(), { input: process.stdin, output: process.stdout });
      process.exit();
    });
}
