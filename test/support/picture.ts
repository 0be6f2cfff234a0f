/** The window of a terminal as an SVG picture, cell for cell. */
const PALETTE = ["#45475a", "#f38ba8", "#a6e3a1", "#f9e2af", "#89b4fa", "#f5c2e7", "#94e2d5", "#bac2de"];
const CELL = { width: 8.4, height: 19 };
const MARGIN = 14;

function styleOf(cell) {
  return [
    cell.isFgPalette() ? ` fill="${PALETTE[cell.getFgColor() % 8]}"` : "",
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
    else if (text.trim()) runs.push({ x, text, style, isEven });
  }
  return runs;
}

export function pictureOf({ cols, rows, buffer: { active } }, shownRows = rows) {
  const at = (x) => (MARGIN + x * CELL.width).toFixed(1);
  const texts = Array.from({ length: shownRows }, (_, y) =>
    runsOf(active.getLine(active.baseY + y)).map(({ x, text, style }) => {
      // A browser would run ordinary spaces together.
      const escaped = text.trimEnd().replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(" ", "\u00a0");
      return `<text x="${at(x)}" y="${MARGIN + 14 + y * CELL.height}"${style}>${escaped}</text>`;
    }),
  );
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${cols * CELL.width + 2 * MARGIN}" height="${shownRows * CELL.height + 2 * MARGIN}">
<title>cortex in a terminal</title>
<rect width="100%" height="100%" rx="8" fill="#1e1e2e"/>
<g font-family="'DejaVu Sans Mono',Menlo,monospace" font-size="14" fill="#cdd6f4">
${texts.flat().join("\n")}
</g>
</svg>
`;
}
