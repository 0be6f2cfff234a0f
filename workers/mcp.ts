import { runActors } from "../src/actors/entry.ts";
import { serverActor } from "../src/mcp/host/server-actor.ts";

runActors(serverActor);
