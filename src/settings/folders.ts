import { statSync } from "node:fs";
import { Failure } from "../actors/failure.ts";

/** `name` is what the user gave the path as. */
export function existingFolder(name: string, path: string): string {
  try {
    if (statSync(path).isDirectory()) return path;
  } catch {
    // The message below fits every cause.
  }
  throw new Failure("invalid", `${name} must be a folder that exists, and ${path} is not.`);
}
