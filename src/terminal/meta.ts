/** What cortex's own clients and agent tell each other beyond ACP. */

/** A terminal has no editor beside it, so a walkthrough is to bring its code along. */
export const CLIENT_META = { symmacp: { agentTurns: true }, cortex: { quoteCode: true } };

export type CortexMeta = { model?: string; skill?: boolean; research?: { running: number } };

/** A field of the wrong type is as good as absent. */
export function cortexMeta({ _meta }: { _meta?: Record<string, unknown> | null }): CortexMeta {
  const { model, skill, research } = Object(_meta?.cortex);
  return {
    model: typeof model === "string" ? model : undefined,
    skill: skill === true,
    research: typeof research?.running === "number" ? { running: research.running } : undefined,
  };
}
