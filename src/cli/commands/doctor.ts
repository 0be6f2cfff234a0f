import type { Command } from "commander";

export function defineDoctor(program: Command): void {
  program
    .command("doctor")
    .description("check the installation and its settings, and say how to fix what is wrong")
    .action(async () => {});
}
