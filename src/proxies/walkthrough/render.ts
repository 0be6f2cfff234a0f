/** A walkthrough for an editor: as Markdown for any, and as HTML and inline comments for one that knows them. */
import { pathToFileURL } from "node:url";
import { escapeHtml, markdown } from "./markdown.ts";
import type { Anchor, Part } from "./parts.ts";

export function labelOf({ shownPath, line, endLine }: Anchor): string {
  return `${shownPath}:${line}${endLine > line ? `-${endLine}` : ""}`;
}

export function fileLink(label: string, path: string, fragment = ""): string {
  const url = pathToFileURL(path).href.replace(/[()]/g, (bracket) => (bracket === "(" ? "%28" : "%29"));
  return `[${label.replace(/[\\[\]<>*_`]/g, "\\$&")}](${url}${fragment})`;
}

export function asMarkdown(parts: Part[]): string {
  const shown = parts.map(({ text, anchor }) => {
    if (!anchor) return text.trim();
    const link = fileLink(labelOf(anchor), anchor.path, `#L${anchor.line}`);
    return `**${link}**\n\n${text}`.replace(/^/gm, "> ");
  });
  return shown.join("\n\n");
}

export type Rich = {
  html: string;
  comments: { id: string; path: string; line: number; endLine: number; html: string }[];
};

export function asMetadata(parts: Part[]): Rich {
  const rich: Rich = { html: "", comments: [] };
  for (const { text, anchor } of parts) {
    const [id, html] = [`comment-${rich.comments.length + 1}`, markdown.render(text)];
    if (anchor) rich.comments.push({ id, path: anchor.path, line: anchor.line, endLine: anchor.endLine, html });
    rich.html += anchor
      ? `<aside data-comment="${id}"><code>${escapeHtml(labelOf(anchor))}</code>${html}</aside>\n`
      : html;
  }
  return rich;
}
