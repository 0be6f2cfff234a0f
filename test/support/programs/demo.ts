/** `npm run demo`. An argument names another cortex to show, such as an installed one. */
import { runDemo } from "../demo.ts";

await runDemo(process.argv[2]);
