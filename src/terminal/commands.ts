/** The slash commands that need a screen. Any other goes to the agent. */
import type { AvailableCommand, SessionInfo } from "@agentclientprotocol/sdk/unstable";
import { Scope } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import type { Client } from "./client.ts";
import type { Context } from "./context.ts";
import { findSession, listAll } from "./find-session.ts";
import { picker } from "./panels/picker.ts";
import { sessionPicker } from "./panels/sessions.ts";
import { ask } from "./questions.ts";
import { helpLines } from "./render/help.ts";
import { markdown } from "./render/markdown.ts";
import { oneLine, paint } from "./render/text.ts";

export type Command = AvailableCommand & {
  /** With an argument, the agent's command of this name runs instead. */
  onlyBare?: boolean;
  /** It cannot run during a turn. */
  needsQuiet?: boolean;
  run: (context: Context, argument: string) => unknown;
};

async function pickSession({ client, panels, changed, attempt }: Context): Promise<void> {
  const list = { sessions: [] as SessionInfo[], isWhole: false };
  void attempt(async () => {
    for await (const session of listAll((await client.connect()).agent)) {
      if (list.isWhole) break;
      if (session.sessionId !== client.session.id) list.sessions.push(session);
      changed();
    }
    list.isWhole = true;
  });
  const picked = await panels.show(sessionPicker(list, client.session.cwd));
  list.isWhole = true;
  if (picked) await (picked.asCopy ? client.fork(picked.session) : client.resume(async () => picked.session));
}

/** `which` is as in `Launch`. */
export async function resume(context: Context, which: string): Promise<void> {
  const { client } = context;
  const before = client.session;
  if (which === "pick") await pickSession(context);
  else await client.resume((agent) => findSession(agent, which, before.cwd));
  const { session } = client;
  if (session !== before) session.transcript.note(`Resumed${session.title ? `: ${session.title}` : "."}`);
}

async function pickModel({ client, panels }: Context): Promise<void> {
  await client.opened();
  const { options } = client.session;
  const picked = await panels.show(
    picker({
      title: "Choose a model",
      items: () => options.model?.choices ?? [],
      cells: ({ name, value }) => [oneLine(name) + (value === options.model?.current ? paint.quiet("  in use") : "")],
      words: ({ name, value }) => `${name} ${value}`,
      whenEmpty: () => "This agent offers no choice of model.",
    }),
  );
  if (!picked) return;
  await client.configure("model", picked.value);
  client.session.transcript.note(`The model is now ${picked.name}.`);
}

/** Plan mode is left for the agent's first mode, which is the one that asks. */
export async function togglePlan(client: Client): Promise<void> {
  await client.opened();
  const { current, choices = [] } = client.session.options.mode ?? {};
  const usual = choices.find(({ value }) => value !== "plan")?.value;
  await client.configure("mode", current === "plan" && usual ? usual : "plan");
}

async function logIn(context: Context): Promise<void> {
  const { launch, client, aside } = context;
  if (!launch.sources) throw new Failure("unsupported", "This agent has a login of its own. Use its own command.");
  await aside(launch.sources.logIn);
  // A new agent finds the new source.
  await client.stop();
  await client.opened();
  context.lacksSource = (await launch.sources.missing()) !== undefined;
}

export async function offerLogin(context: Context): Promise<void> {
  // A list of models shows that there is a source, and spares the search.
  const { choices = [], current } = context.client.session.options.model ?? {};
  const isListed = choices.some(({ value }) => value !== "auto" && value !== current);
  const looked = isListed ? undefined : await context.launch.sources?.missing();
  if (!looked) return;
  context.lacksSource = true;
  const answers = [
    { label: "Set one up now", value: true },
    { label: "Later, with /login. All that needs no model works meanwhile", value: false },
  ];
  const body = (width: number): string[] => markdown(looked, width);
  const asked = { title: "No model source is set up", body, answers, escape: "later" };
  if (await ask(context, asked, new Scope())) await logIn(context);
}

const COMMANDS: Command[] = [
  {
    name: "new",
    description: "Start a new session",
    needsQuiet: true,
    async run({ client }): Promise<void> {
      await client.startNew();
      client.session.transcript.note("This is a new session.");
    },
  },
  {
    name: "resume",
    description: "Go on with an earlier session, from here or from an editor",
    needsQuiet: true,
    run: (context, id) => resume(context, id || "pick"),
  },
  {
    name: "fork",
    description: "Go on in a copy of this session",
    needsQuiet: true,
    async run({ client }): Promise<void> {
      const { sessionId } = await client.opened();
      if (!client.session.isUsed) throw new Failure("invalid", "There is nothing to fork yet.");
      await client.fork({ sessionId, cwd: client.session.cwd });
      client.session.transcript.note(`This is a copy. To go back to the original: /resume ${sessionId}`);
    },
  },
  {
    name: "rename",
    description: "Give this session a title",
    input: { hint: "title" },
    async run({ client }, title): Promise<void> {
      if (!title) throw new Failure("invalid", "Name the title too, as in /rename Fix the login page.");
      const { agent, sessionId } = await client.opened();
      await agent.request("session/set_title", { sessionId, title });
      client.session.isUsed = true;
      client.session.transcript.note(`The title is now: ${title}`);
    },
  },
  { name: "model", description: "Choose the model", onlyBare: true, run: pickModel },
  {
    name: "mcp",
    description: "Watch and control the MCP servers",
    onlyBare: true,
    run: async (context) => (await import("./viewers.ts")).viewServers(context),
  },
  {
    name: "status",
    description: "Watch the supervision tree",
    onlyBare: true,
    run: async (context) => (await import("./viewers.ts")).viewActors(context),
  },
  { name: "login", description: "Set up a model source", needsQuiet: true, run: logIn },
  {
    name: "help",
    description: "List the commands and keys",
    run(context): void {
      const commands = allCommands(context, COMMANDS);
      context.client.session.transcript.add({ kind: "drawn", draw: (width) => helpLines(commands, width) });
    },
  },
  { name: "quit", description: "Leave; the session is kept", run: ({ quit }) => quit() },
];

/** What people type from habit. */
const ALIASES = { exit: "quit", clear: "new" };

/** With the aliases that the agent has not taken for commands of its own. */
export function ownCommands({ client }: Context): Command[] {
  const aliases = Object.entries(ALIASES)
    .filter(([alias]) => !client.session.commands.some(({ name }) => name === alias))
    .flatMap(([alias, real]) => COMMANDS.filter(({ name }) => name === real).map((it) => ({ ...it, name: alias })));
  return [...COMMANDS, ...aliases];
}

export function allCommands(context: Context, own = ownCommands(context)): AvailableCommand[] {
  return [...own, ...context.client.session.commands.filter(({ name }) => !own.some((it) => it.name === name))];
}
