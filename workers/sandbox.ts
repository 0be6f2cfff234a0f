import { runActor } from "../src/actors/entry.ts";
import { sandboxActor } from "../src/chain/outside/sandbox.ts";

runActor(sandboxActor);
