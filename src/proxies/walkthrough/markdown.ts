import MarkdownIt from "markdown-it";

/** Raw HTML is escaped and script links are refused. There are no images, since fetching one would tell a server. */
export const markdown = new MarkdownIt({ html: false }).disable("image");
export const { escapeHtml } = markdown.utils;
