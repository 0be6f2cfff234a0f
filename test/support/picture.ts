/** The window of a terminal as an SVG picture, cell for cell. */
const PALETTE = ["#45475a", "#f38ba8", "#a6e3a1", "#f9e2af", "#89b4fa", "#f5c2e7", "#94e2d5", "#bac2de"];
const CELL = { width: 8.4, height: 19 };
const MARGIN = 14;

const [BACKGROUND, FOREGROUND] = ["#1e1e2e", "#cdd6f4"];

const colourOf = (cell) => (cell.isFgPalette() ? PALETTE[cell.getFgColor() % 8] : FOREGROUND);

function styleOf(cell) {
  return [
    cell.isInverse() ? ` fill="${BACKGROUND}"` : cell.isFgPalette() ? ` fill="${colourOf(cell)}"` : "",
    cell.isBold() ? ' font-weight="bold"' : "",
    cell.isItalic() ? ' font-style="italic"' : "",
    cell.isDim() ? ' opacity=".6"' : "",
    cell.isUnderline() ? ' text-decoration="underline"' : "",
  ].join("");
}

/** Only ASCII and rules share a run, since a font may draw any other character wider than its cells. */
function runsOf(line) {
  const runs = [];
  for (let x = 0; x < line.length; x++) {
    const cell = line.getCell(x);
    const [text, style, last] = [cell.getChars(), styleOf(cell), runs.at(-1)];
    const isEven = /^[ -~─]$/.test(text);
    if (isEven && last?.isEven && last.style === style && last.x + last.text.length === x) last.text += text;
    else if (text.trim()) runs.push({ x, text, style, isEven, ground: cell.isInverse() && colourOf(cell) });
  }
  return runs;
}

export function pictureOf({ cols, rows, buffer: { active } }, shownRows = rows) {
  const at = (x) => (MARGIN + x * CELL.width).toFixed(1);
  const texts = Array.from({ length: shownRows }, (_, y) =>
    runsOf(active.getLine(active.baseY + y)).map(({ x, text, style, isEven, ground }) => {
      // A browser would run ordinary spaces together.
      const escaped = text.trimEnd().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(" ", "\u00a0");
      const top = MARGIN + y * CELL.height;
      const size = `width="${(text.length * CELL.width).toFixed(1)}" height="${CELL.height}"`;
      const box = ground ? `<rect x="${at(x)}" y="${top}" ${size} fill="${ground}"/>` : "";
      // Whichever font the viewer has, a run keeps to its cells.
      const length = isEven ? ` textLength="${(text.trimEnd().length * CELL.width).toFixed(1)}"` : "";
      return `${box}<text x="${at(x)}" y="${top + 14}"${length}${style}>${escaped}</text>`;
    }),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${cols * CELL.width + 2 * MARGIN}" height="${shownRows * CELL.height + 2 * MARGIN}">
<title>cortex in a terminal</title>
<rect width="100%" height="100%" rx="8" fill="${BACKGROUND}"/>
<g font-family="'DejaVu Sans Mono',Menlo,monospace" font-size="14" fill="${FOREGROUND}">
${texts.flat().join("\n")}
</g>
</svg>
`;
}
