const USUAL_LENGTH = 600;
export const MAX_PASSAGE_LENGTH = 1_200;
/** A paragraph shorter than this introduces the next, as a heading or an option's name does. */
const LABEL_LENGTH = 80;

/** `text` is a slice of its document. `heading` is the last one above it. */
export type Passage = { text: string; heading: string };

/** Cuts a document before headings and after paragraphs, or failing those after a line or a word. */
export function* passagesOf(document: string): Generator<Passage> {
  let [start, paragraphStart, heading] = [0, 0, ""];
  function* cut(end: number): Generator<Passage> {
    const text = document.slice(start, end).trim();
    start = end;
    if (text) yield { text, heading };
  }
  for (const { 0: gap, index } of `${document}\n\n`.matchAll(/\n\s*\n/g)) {
    const end = Math.min(index + gap.length, document.length);
    const title = /^#{1,6} +(.+)/.exec(document.slice(paragraphStart, paragraphStart + 200))?.[1];
    const isLong = paragraphStart - start > LABEL_LENGTH;
    if (isLong && (title || end - start > MAX_PASSAGE_LENGTH)) yield* cut(paragraphStart);
    heading = title ?? heading;
    while (end - start > MAX_PASSAGE_LENGTH) {
      const most = document.slice(start, start + MAX_PASSAGE_LENGTH);
      const place = ["\n", ". ", " "].map((mark) => most.lastIndexOf(mark)).find((at) => at > USUAL_LENGTH);
      yield* cut(start + (place === undefined ? most.length : place + 1));
    }
    if (end - start >= USUAL_LENGTH && end - paragraphStart > LABEL_LENGTH) yield* cut(end);
    paragraphStart = end;
  }
  yield* cut(document.length);
}
