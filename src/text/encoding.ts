import { isUtf8 } from "node:buffer";

/** Text, and the way back to the bytes it came from. A byte order mark is part of the text. */
export type Decoded = { text: string; encoding: string; encode: (text: string) => Buffer | undefined };

export const UTF8 = "UTF-8";

export function utf8(text: string): Decoded {
  return { text, encoding: UTF8, encode: (next) => Buffer.from(next) };
}

/**
 * Decodes a file. Undefined means that it is not text.
 * `encode(text)` always gives back exactly `bytes`, which is what lets an edit leave every other byte alone,
 * and gives undefined for text that the encoding cannot hold.
 */
export async function decode(bytes: Buffer): Promise<Decoded | undefined> {
  if (isUtf8(bytes) && !bytes.includes(0)) return utf8(bytes.toString());
  const damaged = damagedUtf8(bytes);
  if (damaged) return damaged;
  const [{ analyse }, { default: iconv }] = await Promise.all([import("chardet"), import("iconv-lite")]);
  const sample = bytes.subarray(0, 64 * 1024);
  const guesses = analyse(sample).map(({ name }) => name);
  // A few accents cannot tell the Latin alphabets apart, and the western one is by far the most common.
  const hasFewAccents = sample.filter((byte) => byte > 0x7f).length < 8;
  if (hasFewAccents && /^(ISO-8859-[29]|windows-125[04])$/.test(guesses[0] ?? "")) guesses.unshift("windows-1252");
  // Latin-1 maps every byte to a character, so the list always holds an encoding that loses nothing.
  for (const encoding of [...guesses, "latin1"]) {
    if (!iconv.encodingExists(encoding)) continue;
    const toText = (data: Buffer): string => iconv.decode(data, encoding, { stripBOM: false });
    const encode = (text: string): Buffer | undefined => {
      const encoded = Buffer.from(iconv.encode(text, encoding, { addBOM: false }));
      return toText(encoded) === text ? encoded : undefined;
    };
    const text = toText(bytes);
    if (encode(text)?.equals(bytes)) return text.includes("\0") ? undefined : { text, encoding, encode };
  }
  return undefined;
}

/** Over bytes read as Latin-1: one character of UTF-8 beyond ASCII, or else a stray byte. */
const SEQUENCE =
  /([\xC2-\xDF]|\xE0[\xA0-\xBF]|\xED[\x80-\x9F]|[\xE1-\xEC\xEE\xEF][\x80-\xBF]|(?:\xF0[\x90-\xBF]|[\xF1-\xF3][\x80-\xBF]|\xF4[\x80-\x8F])[\x80-\xBF])[\x80-\xBF]|[\x80-\xFF]/g;
/** A stray byte stands in the text as a character of private use, this far above its value. */
const STAND_IN = 0x10ff00;

/** UTF-8 with some bytes that are not, if there are no more of those than of sound characters beyond ASCII. */
function damagedUtf8(bytes: Buffer): Decoded | undefined {
  if (bytes.includes(0)) return undefined;
  const bytesOf = (text: string): string => Buffer.from(text).toString("latin1");
  let balance = 0;
  const mended = bytes.toString("latin1").replace(SEQUENCE, (match, sound) => {
    balance += sound ? 1 : -1;
    return sound ? match : bytesOf(String.fromCodePoint(STAND_IN + match.charCodeAt(0)));
  });
  if (balance < 0) return undefined;
  const encode = (text: string): Buffer =>
    Buffer.concat(
      text
        .split(/([\u{10FF80}-\u{10FFFF}])/u)
        .map((piece, index) => (index % 2 ? Buffer.of((piece.codePointAt(0) ?? 0) - STAND_IN) : Buffer.from(piece))),
    );
  const text = Buffer.from(mended, "latin1").toString();
  return encode(text).equals(bytes) ? { text, encoding: "UTF-8 with stray bytes", encode } : undefined;
}

export function withoutBom(text: string): string {
  return text.startsWith("\uFEFF") ? text.slice(1) : text;
}
