import { runActor } from "../src/actors/entry.ts";
import { sessionActor } from "../src/session/session-actor.ts";

runActor(sessionActor);
