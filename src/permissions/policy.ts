/** Gathers every rule that binds a session. */
import { join } from "node:path";
import { cortexHome, isSwitchedOn } from "../settings/home.ts";
import { type Managed, readManaged } from "../settings/managed.ts";
import { changingFile } from "../settings/settings-file.ts";
import type { Limit, Policy } from "./judge.ts";
import { isWithin, type Project, realPath } from "./paths.ts";
import { allowsBypass, toolRules } from "./restrictions.ts";
import { type RuleSet, ruleSetsIn } from "./rule-sets.ts";
import { Rule } from "./rules.ts";

const PERMISSIONS_PATH = join(cortexHome(), "permissions.json");

export const readRules: () => Promise<RuleSet[]> = changingFile(PERMISSIONS_PATH, (file) =>
  ruleSetsIn(file, PERMISSIONS_PATH),
);

type Compiled = { rules: Rule[]; limits: Limit[]; folder?: string };
const compiled = new WeakMap<RuleSet | Managed, Compiled>();

function compile(from: RuleSet | Managed): Compiled {
  const known = compiled.get(from);
  if (known) return known;
  const { source, only, onlyNamed, folder, ...lists } = "source" in from ? from : toolRules(from);
  const result = {
    rules: (["allow", "ask", "deny"] as const).flatMap(
      (effect) => lists[effect]?.map((text) => new Rule(effect, text, source)) ?? [],
    ),
    limits: only ? [{ source, onlyNamed, rules: only.map((text) => new Rule("allow", text, source)) }] : [],
    folder: folder && realPath(folder),
  };
  compiled.set(from, result);
  return result;
}

/** What holds now. `sessionRules` come from the session's flags, profile and project. */
export async function currentPolicy(
  { mode, project, choices }: Pick<Policy, "mode" | "project" | "choices">,
  sessionRules: RuleSet[],
): Promise<Policy> {
  const managed = await readManaged();
  const sets = [...(managed ? [managed] : []), ...(await readRules()), ...sessionRules]
    .map(compile)
    .filter(({ folder }) => !folder || isWithin(folder, project.cwd.real));
  const forbidsBypass = !allowsBypass(managed);
  const isBypass = ({ effect, filter, specificity }: Rule): boolean =>
    effect === "allow" && !filter && specificity === 0;
  return {
    forbidsBypass,
    guardsSql: isSwitchedOn("COCO_DANGEROUS_MODE_REQUIRE_SQL_WRITE_PERMISSION"),
    mode: mode === "bypass" && forbidsBypass ? "standard" : mode,
    project,
    choices,
    rules: sets.flatMap(({ rules }) => rules).filter((rule) => !(forbidsBypass && isBypass(rule))),
    limits: sets.flatMap(({ limits }) => limits),
  };
}

/** The administrator's rules alone, for what the user has set up to run without a question. */
export async function managedPolicy(project: Project): Promise<Policy> {
  const managed = await readManaged();
  return { mode: "bypass", project, choices: new Map(), ...(managed ? compile(managed) : { rules: [] }) };
}
