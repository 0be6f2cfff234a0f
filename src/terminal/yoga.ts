/**
 * ink's layout engine awaits its WebAssembly at the top level, which a bundle in V8's code cache cannot do.
 * The build gives ink this module in its place, and the client fills it before the first frame.
 */
import { loadYoga } from "yoga-layout/load";

const yoga = {};

export async function prepareYoga(): Promise<void> {
  Object.assign(yoga, await loadYoga());
}

export default yoga;
