/** What to tell the user of each stop reason but `end_turn`. */
export const EARLY_ENDS: Record<string, string> = {
  cancelled: "Cancelled.",
  max_tokens: "The answer reached the model's limit of length.",
  max_turn_requests: "The turn reached its limit of steps.",
  refusal: "The model declined to go on.",
};
