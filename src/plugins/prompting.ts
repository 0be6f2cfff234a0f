/**
 * What extensions do around a session's prompts: `$name`, and the hooks of prompts and sessions.
 * It lives in the supervisor, so a session's crash makes none of it happen twice.
 */
import type { StopReason } from "@agentclientprotocol/sdk/unstable";
import { Scope, type Signal } from "../actors/cancellation.ts";
import { Failure } from "../actors/failure.ts";
import { type Block, reminder, textOf } from "../store/messages.ts";
import type { Extensions } from "./extensions.ts";
import { hookedTo, untilHooksLetStop } from "./hook-events.ts";
import type { Facts, HookEvent, Said } from "./hooks.ts";
import { mentionedSkills, skillText } from "./prompts.ts";

/** Closing must not hang on a hook. */
const END_MS = 1_000;

export type Host = {
  setup: () => { cwd: string; extensions: Extensions };
  /** Has the session's actor run the hooks of an event. */
  runHooks: (call: { event: HookEvent; facts: Facts }, signal: Signal) => Promise<Said>;
  /** What is `urgent` must not be folded away. */
  tell: (text: string, urgent?: boolean) => void;
};

export class Prompting {
  readonly #host: Host;
  readonly #source: "startup" | "resume";
  #hasStarted = false;
  /** From the start of the session, until a prompt takes it to the model. */
  #context: string[] = [];

  constructor(source: "startup" | "resume", host: Host) {
    this.#host = host;
    this.#source = source;
    for (const notice of host.setup().extensions.notices) host.tell(notice);
  }

  /** `turn` has the model answer. A hook may prevent that, or ask for more. */
  async run(prompt: Block[], signal: Signal, turn: (content: Block[]) => Promise<StopReason>): Promise<StopReason> {
    const { skills } = this.#host.setup().extensions;
    const source = this.#source;
    if (!this.#hasStarted) {
      this.#hasStarted = true;
      this.#context = (await this.#fire("SessionStart", { subject: source, source }, signal)).context;
    }
    const users = prompt.filter((block) => block.type === "text" && block.is_user_prompt);
    const submitted = await this.#fire("UserPromptSubmit", { prompt: textOf(users) }, signal);
    if (submitted.block !== undefined) {
      this.#host.tell(`A hook blocked this prompt: ${submitted.block}`, true);
      return "end_turn";
    }
    // Only what the user typed: an attached file may hold any `$name`.
    const typed = textOf(users.filter((block) => !textOf([block]).startsWith("<attachment ")));
    const loaded = await Promise.all(mentionedSkills(typed, skills).map(skillText));
    const notes = [...this.#context.splice(0), ...submitted.context, ...loaded];

    return untilHooksLetStop(
      await turn([...notes.map(reminder), ...prompt]),
      (facts) => this.#fire("Stop", facts, signal),
      (content, reason) => {
        this.#host.tell(`A hook has the agent go on: ${reason}`);
        return turn(content);
      },
    );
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

  async #fire(event: HookEvent, facts: Facts, signal: Signal): Promise<Said> {
    const isHooked = hookedTo(event, this.#host.setup().extensions.hooks).length > 0;
    return isHooked ? this.#host.runHooks({ event, facts }, signal) : { context: [] };
  }
}
