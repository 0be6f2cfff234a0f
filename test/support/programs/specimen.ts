import { runActor } from "../../../src/actors/entry.ts";
import { specimen } from "../specimen.ts";

runActor(specimen);
