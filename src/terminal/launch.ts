/** What the command line gives the terminal client. The two are separate bundles, so nothing else is shared. */
export type Launch = {
  version: string;
  /** The command that serves ACP. */
  agent: [file: string, ...args: string[]];
  cwd: string;
  /** `pick` opens the list, `last` is the folder's latest session, and anything else is an id. */
  resume?: string;
  plan?: boolean;
  /** The `_meta` of each request that opens a session. */
  sessionMeta: Record<string, unknown>;
  /** Where a model source was looked for, if none was found. */
  missingSource: () => Promise<string | undefined>;
  /** Sets up a model source. It has the terminal to itself meanwhile. */
  logIn: () => Promise<void>;
};
