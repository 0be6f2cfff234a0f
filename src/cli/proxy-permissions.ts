/** The permission engine's word on what the chain does outside any session actor. */
import { judge } from "../permissions/judge.ts";
import { Project, target } from "../permissions/paths.ts";
import { readRules } from "../permissions/rules.ts";

/** No session's command output is readable from here. */
const NO_OUTPUT = "/dev/null/output";

export async function isFreeToRead(path: string, cwd: string, additionalDirectories: string[]): Promise<boolean> {
  const project = new Project(cwd, additionalDirectories, NO_OUTPUT);
  const policy = { mode: "standard", project, rules: await readRules(), choices: new Map() } as const;
  return judge("read", { type: "read", target: target(path) }, policy).effect === "allow";
}
