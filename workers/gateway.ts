import { runActor } from "../src/actors/entry.ts";
import { gatewayActor } from "../src/gateway/gateway-actor.ts";

runActor(gatewayActor);
