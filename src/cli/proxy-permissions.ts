/** The permission engine's word on what the chain does outside any session actor. */
import { judge } from "../permissions/judge.ts";
import { Project, target } from "../permissions/paths.ts";
import { currentPolicy } from "../permissions/policy.ts";
import type { ExtensionOptions } from "../plugins/extensions.ts";
import { extensionsFor } from "../plugins/load.ts";

/** No session's command output is readable from here. */
const NO_OUTPUT = "/dev/null/output";

export type Folders = { cwd: string; additionalDirectories?: string[] | null };

export async function isFreeToRead(path: string, folders: Folders, options: ExtensionOptions): Promise<boolean> {
  const project = new Project(folders.cwd, folders.additionalDirectories ?? [], NO_OUTPUT);
  const { rules } = await extensionsFor(folders.cwd, options);
  const policy = await currentPolicy({ mode: "standard", project, choices: new Map() }, rules);
  return judge("read", { type: "read", target: target(path) }, policy).effect === "allow";
}
