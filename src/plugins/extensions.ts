/** What a session has beyond the built-in: from its flags, its profile, plugins, the user's folders and the project. */
import type { RuleSet } from "../permissions/rule-sets.ts";
import type { ToolOptions } from "../permissions/run-rules.ts";
import type { JsonPath } from "../settings/settings-file.ts";
import type { AgentKind } from "../tools/task.ts";

/** From the command line. */
export type ExtensionOptions = ToolOptions & {
  profile?: string;
  /** The one named with `-c`. Without `profile`, the connection in use may name one. */
  connection?: string;
  /** Folders and git sources. */
  pluginDir?: string[];
};

/** A skill or a command: a Markdown file that is read when it is used. `root` is the folder of its plugin. */
export type Prompt = { name: string; description: string; path: string; root?: string; hint?: string };

export type Hook = {
  event: string;
  matcher: string;
  command: string;
  timeoutMs: number;
  source: string;
  root?: string;
};

/** A map of MCP servers by name, `at` some keys of a JSON file. */
export type ServerFile = { origin: "profile" | "plugin"; path: string; at: JsonPath; root?: string };

/** Plain data, each list with the strongest source first. */
export type Extensions = {
  skills: Prompt[];
  /** The real folders of the skills that the user installed, whose other files the model may read. */
  skillFolders: string[];
  commands: Prompt[];
  agents: AgentKind[];
  hooks: Hook[];
  servers: ServerFile[];
  rules: RuleSet[];
  model?: string;
  /** For the user: what was left out, and why. */
  notices: string[];
};

export function noExtensions(): Extensions {
  return { skills: [], skillFolders: [], commands: [], agents: [], hooks: [], servers: [], rules: [], notices: [] };
}

/** How a plugin's files refer to its folder. */
export function withRoot(text: string, root: string | undefined): string {
  return root === undefined ? text : text.replace(/\$\{(CORTEX|CLAUDE)_PLUGIN_ROOT\}/g, () => root);
}
