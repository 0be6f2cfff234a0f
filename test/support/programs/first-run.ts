/** `npm start`: runs the agent on a task, or, with no model source, says how to add one and runs the demo. */
import { execa } from "execa";
import { HOW_TO_ADD_A_SOURCE, Providers } from "../../../src/gateway/providers.ts";
import { BIN, runDemo } from "../demo.ts";

const [task = "Describe this project in three sentences.", ...flags] = process.argv.slice(2);

if ((await new Providers().available()).length > 0 || flags.some((flag) => flag.startsWith("ollama/"))) {
  const cwd = process.env.INIT_CWD;
  const { exitCode } = await execa(process.execPath, [BIN, "-p", task, ...flags], {
    cwd,
    stdio: "inherit",
    reject: false,
  });
  process.exitCode = exitCode ?? 1;
} else {
  console.log(`No model source is set up, so your task was not run.\n${HOW_TO_ADD_A_SOURCE}\n`);
  await runDemo();
}
