/** The command line. Each command loads its own code when it runs, and no other's. */
import { Argument, Command } from "commander";
import type { AgentOptions } from "../acp/sessions.ts";
import { Failure } from "../actors/failure.ts";
import { printable } from "../text/display.ts";
import { EDITORS, type EditorName } from "./setup.ts";

declare const CORTEX_VERSION: string;

const program = new Command("cortex")
  .description("A coding agent for editors that speak the Agent Client Protocol.")
  .version(CORTEX_VERSION)
  .option("-p, --print <prompt>", "run one prompt, print the answer and exit")
  .option("-m, --model <model>", "the model, as provider/model or as a name at the default provider")
  .option("-w, --workdir <dir>", "the working directory, in place of the editor's or the current one")
  .option("--bypass", "approve every tool call that no rule denies")
  .configureHelp({ showGlobalOptions: true })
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

program
  .command("acp")
  .description("speak the Agent Client Protocol")
  .command("serve")
  .description("serve one editor on stdin and stdout")
  .action(async () => {
    const { serve } = await import("./serve.ts");
    await serve(program.opts(), { input: process.stdin, output: process.stdout });
    process.exit();
  });

program
  .command("setup")
  .description("print the entry that makes an editor start cortex, with the options given here")
  .addArgument(new Argument("<editor>").choices(Object.keys(EDITORS)))
  .action(async (editor: EditorName) => (await import("./setup.ts")).printSetup(editor, program.opts()));

program.parseAsync().catch((error) => {
  process.stderr.write(`cortex: ${printable(error instanceof Failure ? error.message : error.stack)}\n`);
  process.exit(1);
});
