import type { Command } from "commander";
import { withAgentOptions } from "./agent-options.ts";

export function defineAcp(program: Command): void {
  withAgentOptions(program.command("acp").description("speak the Agent Client Protocol").command("serve"))
    .description("serve one editor on stdin and stdout")
    .action(async (_, command: Command) => {
      const { serve } = await import("../serve.ts");
      await serve(command.optsWithGlobals(), { input: process.stdin, output: process.stdout });
      process.exit();
    });
}
