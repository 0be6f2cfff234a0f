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
  const [{ analyse }, { default: iconv }] = await Promise.all([import("chardet"), import("iconv-lite")]);
  // Latin-1 maps every byte to a character, so the list always holds an encoding that loses nothing.
  for (const encoding of [...analyse(bytes.subarray(0, 64 * 1024)).map(({ name }) => name), "latin1"]) {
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

export function withoutBom(text: string): string {
  return text.startsWith("\uFEFF") ? text.slice(1) : text;
}
