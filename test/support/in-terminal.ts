import { afterThisTest, BIN, setUp } from "./cortex.ts";
import { Terminal } from "./terminal.ts";

export const READY = "standard ·";

/** As `setUp`, with `open` to start cortex, or another command, in a terminal. */
export async function setUpTerminal(options = {}) {
  const world = await setUp(options);
  const open = ({ args = [], command = [process.execPath, BIN, ...args], env = {}, ...size } = {}) => {
    const terminal = new Terminal(command, { cwd: world.workspace.root, env: { ...world.env, ...env }, ...size });
    afterThisTest(() => terminal.close());
    return terminal;
  };
  return { ...world, open };
}

/** cortex in a terminal, with its session open. */
export async function startInTerminal({ args, columns, rows, ...options } = {}) {
  const world = await setUpTerminal(options);
  const terminal = world.open({ args, columns, rows });
  await terminal.shows(/(standard|plan|bypass) ·/);
  return { ...world, terminal };
}
