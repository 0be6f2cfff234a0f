import { runActor } from "../src/actors/entry.ts";
import { researchActor } from "../src/research/research-actor.ts";

runActor(researchActor);
