export * from "../src/research/pool/tasks.ts";
