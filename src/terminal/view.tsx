/** The part of the screen that changes. All above it has been printed for good. */
import { Box, Text, useCursor } from "ink";
import type { ReactNode } from "react";
import type { Point } from "./input/draft.ts";

export type Frame = {
  /** What is still streaming or running. */
  above: string[];
  /** The composer or a panel, between two rules. */
  box?: { lines: string[]; cursor?: Point; colour?: "yellow" | "cyan" | "magenta" };
  below: string[];
};

export const RULES = 2;

export function heightOf({ above, box, below }: Frame): number {
  return above.length + (box ? box.lines.length + RULES : 0) + below.length;
}

function Lines({ lines }: { lines: string[] }): ReactNode {
  return lines.map((line, row) => (
    <Text key={row} wrap="truncate">
      {line || " "}
    </Text>
  ));
}

/** The box and what is below it. */
export function View({ box, below }: Frame): ReactNode {
  // The terminal's own cursor, since that is where an input method shows the syllable being composed.
  useCursor().setCursorPosition(box?.cursor && { x: box.cursor.x, y: box.cursor.y + 1 });
  const rules = { borderStyle: "single", borderLeft: false, borderRight: false } as const;
  return (
    <Box flexDirection="column">
      {box && (
        <Box flexDirection="column" {...rules} borderColor={box.colour} borderDimColor={!box.colour}>
          <Lines lines={box.lines} />
        </Box>
      )}
      <Lines lines={below} />
    </Box>
  );
}
