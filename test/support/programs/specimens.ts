import { runActors } from "../../../src/actors/entry.ts";
import { specimen } from "../specimen.ts";

runActors(specimen);
