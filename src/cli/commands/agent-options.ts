import type { Command } from "commander";

/** The options of every command that runs an agent. They work before the command's name too. */
export function withAgentOptions(command: Command): Command {
  return command
    .option("-m, --model <model>", "the model, as provider/model or as a name at the default provider")
    .option("-w, --workdir <dir>", "the working directory, in place of the editor's or the current one")
    .option("--bypass", "approve every tool call that no rule denies");
}
