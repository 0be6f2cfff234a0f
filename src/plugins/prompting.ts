/**
 * What extensions do around a session's prompts: commands, `$name`, and the hooks of prompts and sessions.
 * It lives in the supervisor, so a session's crash makes none of it happen twice.
 */
import type { AvailableCommand, StopReason } from "@agentclientprotocol/sdk/unstable";
import { Scope, type Signal } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { type Block, reminder, textOf } from "../store/messages.ts";
import type { Extensions } from "./extensions.ts";
import type { Facts, HookEvent, Said } from "./hooks.ts";
import { commandText, listSkills, mentionedSkills, named, skillText } from "./prompts.ts";

/** How often hooks may send the model back to work in one prompt. */
const MAX_CONTINUATIONS = 8;
/** Closing must not hang on a hook. */
const END_MS = 1_000;

const OWN_COMMANDS: AvailableCommand[] = [
  { name: "skill", description: "List the skills", input: { hint: "list" } },
  { name: "trust", description: "Let this folder's own settings, hooks and plugins take effect" },
];

export type Host = {
  setup: () => { cwd: string; extensions: Extensions };
  /** Has the session's actor run the hooks of an event. */
  runHooks: (call: { event: HookEvent; facts: Facts }, signal: Signal) => Promise<Said>;
  /** As the agent's answer, and as an aside. */
  say: (text: string) => Promise<void>;
  notify: (text: string) => Promise<void>;
};

export class Prompting {
  readonly #host: Host;
  readonly #source: "startup" | "resume";
  #hasStarted = false;

  constructor(source: "startup" | "resume", host: Host) {
    this.#host = host;
    this.#source = source;
  }

  /** `taken` are the commands that are matched before these. */
  commands(taken: AvailableCommand[]): AvailableCommand[] {
    const { commands, skills } = this.#host.setup().extensions;
    const added = [...commands, ...skills].map(({ name, description, hint = "" }) => ({
      name,
      description,
      input: { hint },
    }));
    const names = new Set<string>();
    return [...taken, ...OWN_COMMANDS, ...added].filter(({ name }) => !names.has(name) && names.add(name));
  }

  async run(prompt: Block[], signal: Signal, turn: (content: Block[]) => Promise<StopReason>): Promise<StopReason> {
    const { cwd, extensions } = this.#host.setup();
    const typed = prompt[0]?.type === "text" ? prompt[0].text.trim() : "";
    const [, name = "", argument = ""] = /^\/(\S+)\s*(.*)$/s.exec(typed) ?? [];
    if (name === "skill" || name === "skills" || typed === "$$") return this.#answer(listSkills(extensions.skills));
    if (name === "trust" && !argument) {
      await (await import("../settings/trust.ts")).setTrust(cwd, true);
      return this.#answer(`${cwd} is trusted in sessions opened from now on. To undo that, run: cortex trust --revoke`);
    }

    const notes: string[] = [];
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      for (const notice of extensions.notices) await this.#host.notify(notice);
      notes.push(
        ...((await this.#fire("SessionStart", { subject: this.#source, source: this.#source }, signal))?.context ?? []),
      );
    }
    const submitted = await this.#fire("UserPromptSubmit", { prompt: textOf(prompt) }, signal);
    if (submitted?.block !== undefined) return this.#answer(`A hook blocked this prompt: ${submitted.block}`);
    notes.push(...(submitted?.context ?? []));

    const command = named(extensions.commands, name);
    const called = command ? undefined : named(extensions.skills, name);
    // Only what the user typed: an attached file may hold any `$name`.
    const words = textOf(prompt.filter((block) => block.type === "text" && !block.text.startsWith("<attachment ")));
    for (const skill of new Set([called, ...mentionedSkills(words, extensions.skills)])) {
      if (skill) notes.push(await skillText(skill));
    }
    const content: Block[] = command
      ? [
          { type: "text", text: await commandText(command, argument), displayText: typed, is_user_prompt: true },
          ...prompt.slice(1),
        ]
      : prompt;

    let stopReason = await turn([...notes.map(reminder), ...content]);
    for (let count = 0; stopReason === "end_turn" && count < MAX_CONTINUATIONS; count++) {
      const reason = (await this.#fire("Stop", { stop_hook_active: count > 0 }, signal))?.block;
      if (reason === undefined) break;
      await this.#host.notify(`A hook has the agent go on: ${reason}`);
      stopReason = await turn([reminder(`A hook of the user's says that the work is not done: ${reason}`)]);
    }
    return stopReason;
  }

  /** For a session that was prompted. */
  async end(): Promise<void> {
    if (!this.#hasStarted) return;
    const scope = new Scope().expireIn(END_MS, () => new Failure("timeout", "The session is closing."));
    await this.#fire("SessionEnd", { reason: "other" }, scope).catch((error) => {
      if (!(error instanceof Failure)) throw error;
    });
    scope.release();
  }

  async #answer(text: string): Promise<StopReason> {
    await this.#host.say(text);
    return "end_turn";
  }

  async #fire(event: HookEvent, facts: Facts, signal: Signal): Promise<Said | undefined> {
    const isHooked = this.#host
      .setup()
      .extensions.hooks.some((hook) => hook.event.toLowerCase() === event.toLowerCase());
    return isHooked ? this.#host.runHooks({ event, facts }, signal) : undefined;
  }
}
