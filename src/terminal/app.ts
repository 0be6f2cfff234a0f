/** Joins the parts of the terminal client, and says what each key and each line that is entered does. */
import { existsSync } from "node:fs";
import { messageOf } from "../actors/failure.ts";
import { Client } from "./client.ts";
import { allCommands, ownCommands, togglePlan } from "./commands.ts";
import type { Context } from "./context.ts";
import { Display } from "./display.ts";
import { Composer } from "./input/composer.ts";
import { History } from "./input/history.ts";
import type { Key } from "./input/keys.ts";
import type { Launch } from "./launch.ts";
import { promptPicker } from "./panels/prompts.ts";
import { Panels } from "./panels/stack.ts";
import { ProjectFiles } from "./project-files.ts";
import { approve, elicit } from "./questions.ts";
import { entryLines } from "./render/entry.ts";
import { Screen } from "./screen.tsx";
import { Turns } from "./turns.ts";

const AUTH_REQUIRED = -32000;
const LEAVE_HINT = "Press ctrl+c again to leave";

export class App {
  readonly context: Context;
  readonly screen = new Screen(
    (key) => this.#press(key),
    () => this.display.repaint(),
  );
  readonly display: Display;
  readonly #turns: Turns;
  readonly #composer: Composer;
  readonly #history = new History(() => this.context.client.session.cwd);
  #hint: string | undefined;

  constructor(launch: Launch, quit: () => void) {
    const changed = (): void => this.display.soon();
    const client = new Client(launch, {
      changed,
      approve: (request, signal) => approve(this.context, request, signal),
      elicit: (request, signal) => elicit(this.context, request, signal),
      agentTurn: (ending) => this.#turns.agentTurn(ending),
      lost: (reason) => this.#lost(reason),
    });
    this.context = {
      launch,
      client,
      panels: new Panels(changed),
      servers: [],
      lacksSource: false,
      changed,
      quit,
      attempt: (work) => this.#attempt(work),
      print: (draw) => this.display.print(draw),
      interrupt: () => this.#interrupt(),
      aside: (work) => this.#aside(work),
    };
    const cwd = (): string => client.session.cwd;
    const vocabulary = { commands: () => allCommands(this.context), files: new ProjectFiles(cwd, changed) };
    const composer = new Composer(this.#history, vocabulary, (text) => this.#enter(text));
    const turns = new Turns(this.context);
    this.display = new Display(this.screen, () => ({ context: this.context, composer, turns, hint: this.#hint }));
    this.#composer = composer;
    this.#turns = turns;
  }

  #press(key: Key): void {
    const { panels, quit } = this.context;
    const panel = panels.current;
    const isLeaving = this.#hint === LEAVE_HINT;
    this.#hint = undefined;
    if (key.name === "ctrl+c" && isLeaving) quit();
    else if (key.name === "ctrl+z") void this.#aside(suspend);
    else if (key.name === "ctrl+l") this.display.repaint();
    else if (panel && (key.name === "escape" || key.name === "ctrl+c")) panel.dismiss();
    else if (panel) panel.press(key);
    else this.#pressInComposer(key);
    if (!panel) panels.typing(key.name !== "enter" && key.name !== "escape");
    this.display.now();
  }

  #pressInComposer(key: Key): void {
    const { client, attempt, quit } = this.context;
    const isEmpty = this.#composer.draft.text === "";
    const isBusy = this.#turns.current?.scope.aborted === false;
    if (key.name === "ctrl+d" && isEmpty) quit();
    else if (key.name === "up" && isEmpty && this.#turns.queue.length > 0) this.#takeBack(this.#turns.queue.splice(-1));
    else if (this.#composer.press(key)) return;
    else if (key.name === "ctrl+c" && !isEmpty) this.#composer.set("");
    else if ((key.name === "escape" || key.name === "ctrl+c") && isBusy) this.#interrupt();
    else if (key.name === "ctrl+c") this.#hint = LEAVE_HINT;
    else if (key.name === "ctrl+o") this.#unfold();
    else if (key.name === "ctrl+r") void attempt(() => this.#searchHistory());
    else if (key.name === "ctrl+g") void attempt(() => this.#editDraft());
    else if (key.name === "shift+tab") void attempt(() => togglePlan(client));
  }

  async #searchHistory(): Promise<void> {
    const prompt = await this.context.panels.show(promptPicker(this.#history.all()));
    if (prompt !== undefined) this.#composer.set(prompt);
  }

  async #editDraft(): Promise<void> {
    const { editText } = await import("./input/outside-editor.ts");
    await this.#aside(async () => this.#composer.set(await editText(this.#composer.text)));
  }

  #enter(text: string): void {
    const { context } = this;
    const [, typed = "", argument = ""] = /^\/([\w:-]+)(?:\s+(.*))?$/s.exec(text) ?? [];
    const isAgents = context.client.session.commands.some(({ name }) => name === typed);
    const own = ownCommands(context).find(({ name }) => name === typed);
    const refuse = (reason: string): void => {
      this.#composer.set(text);
      this.#hint = reason;
    };
    const isMistyped =
      typed && !argument && !isAgents && context.client.session.commands.length > 0 && !existsSync(text);
    if (own?.needsQuiet && this.#turns.current) refuse(`/${own.name} must wait for the turn to end. Esc cancels it`);
    else if (own && !(own.onlyBare && argument)) void context.attempt(async () => own.run(context, argument));
    else if (text === "!") refuse("Type a command after the !");
    else if (isMistyped) refuse(`There is no command ${text}. /help lists them`);
    else this.#turns.submit(text);
  }

  #interrupt(): void {
    this.#takeBack(this.#turns.cancel());
    this.context.panels.dismissQuestions();
  }

  #takeBack(prompts: string[]): void {
    if (prompts.length > 0) this.#composer.set([...prompts, this.#composer.text].join("\n").trim());
  }

  #unfold(): void {
    const { entries } = this.context.client.session.transcript;
    const latestPrompt = entries.findLastIndex(({ kind }) => kind === "prompt");
    const turn = entries.slice(Math.max(latestPrompt, 0));
    this.display.print((width) => turn.flatMap((entry) => entryLines(entry, width, true)));
  }

  #lost(reason: string): void {
    this.#interrupt();
    this.#turns.agentTurn({});
    const { isStored, transcript } = this.context.client.session;
    const wayOut = isStored
      ? "The session is kept, and your next prompt starts the agent again."
      : "No history is kept, so your next prompt starts a new session.";
    transcript.note(`The agent has stopped. ${reason}\n${wayOut}`, "error");
  }

  async #attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.context.client.session.transcript.note(this.#explain(error), "error");
    }
    this.display.soon();
  }

  /** The agent's own way out of a missing source is written for an editor. */
  #explain(error: unknown): string {
    const { launch, lacksSource } = this.context;
    if ((error as { code?: unknown }).code !== AUTH_REQUIRED || !launch.sources) return messageOf(error);
    return lacksSource ? "That needs a model. /login sets one up." : `${messageOf(error)}\n/login logs in again.`;
  }

  async #aside(work: () => Promise<void>): Promise<void> {
    this.display.flush();
    this.screen.close();
    try {
      await work();
    } finally {
      this.screen.open();
      this.display.now();
    }
  }
}

/** In raw mode Ctrl+Z is a key like any other. The call returns when the shell lets the job go on. */
async function suspend(): Promise<void> {
  process.kill(0, "SIGTSTP");
}
