/** A session's mode and model. Most agents offer them as config options, and some only as ACP's older modes. */
import type { ClientContext, LoadSessionResponse, SessionConfigOption } from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../actors/failure.ts";

export type Category = "mode" | "model";

/** One with no `configId` is set by `session/set_mode`. */
export type Option = { configId?: string; current: string; choices: { value: string; name: string }[] };

function optionAmong(all: SessionConfigOption[], category: Category): Option | undefined {
  const option = all.find((option) => (option.category ?? option.id) === category);
  if (option?.type !== "select") return undefined;
  const choices = option.options.flatMap((choice) => ("group" in choice ? choice.options : choice));
  return { configId: option.id, current: option.currentValue, choices };
}

export class Options {
  mode: Option | undefined;
  model: Option | undefined;

  /** From a response or an update. */
  take({ configOptions, modes }: LoadSessionResponse): void {
    const older = modes && {
      current: modes.currentModeId,
      choices: modes.availableModes.map(({ id, name }) => ({ value: id, name })),
    };
    this.mode = optionAmong(configOptions ?? [], "mode") ?? older ?? this.mode;
    this.model = optionAmong(configOptions ?? [], "model") ?? this.model;
  }

  chosen(category: Category, current: string): void {
    const option = this[category];
    if (option) option.current = current;
  }

  async choose(session: { agent: ClientContext; sessionId: string }, category: Category, value: string): Promise<void> {
    const { agent, sessionId } = session;
    if (!this[category]) throw new Failure("unsupported", `This agent offers no choice of ${category}.`);
    const { configId } = this[category];
    if (configId) return this.take(await agent.request("session/set_config_option", { sessionId, configId, value }));
    await agent.request("session/set_mode", { sessionId, modeId: value });
    this.chosen(category, value);
  }
}
