import { expect, test } from "@jest/globals";
import fc from "fast-check";
import { findQuote, isGrounded } from "../../src/research/citations.ts";
import { isNamed, isPublicAddress } from "../../src/research/net/addresses.ts";
import { MAX_PASSAGE_LENGTH, passagesOf } from "../../src/research/ranking/passages.ts";
import { Terms } from "../../src/research/ranking/terms.ts";

test("only ordinary addresses are public, however another is written", () => {
  const special = `0.0.0.0 127.0.0.1 127.1 2130706433 0x7f.1 10.0.0.1 172.16.0.1 192.168.1.1 169.254.0.1 100.64.0.1
    198.18.0.1 224.0.0.1 255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:127.0.0.1 ::ffff:a00:1 fe80::1%eth0 fd00::1 fec0::1
    ff02::1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1 localhost`.split(/\s+/);
  const ordinary = ["11.0.0.1", "172.32.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"];
  expect([...special, ...ordinary].filter(isPublicAddress)).toEqual(ordinary);
});

test.each([
  ["Wiki.Corp", "http://wiki.corp:8080/", true],
  ["wiki.corp", "http://wiki.corp.invalid/", false],
  ["wiki.corp:443", "https://wiki.corp/", true],
  ["wiki.corp:80", "http://wiki.corp:8080/", false],
  ["*.corp", "http://a.b.corp/", true],
  ["*.corp", "http://notcorp/", false],
  ["http://wiki.corp:8080/docs", "http://wiki.corp:8080/other", true],
  ["http://wiki.corp:8080/docs", "http://wiki.corp:9090/docs", false],
  ["::1", "http://[::1]:3000/", true],
  ["", "http://wiki.corp/", false],
])("naming %j covers %s: %s", (name, url, covers) => {
  expect(isNamed(new URL(url), [name])).toBe(covers);
});

test("a quotation may differ from its page in looks, and in nothing else", () => {
  const page = "It’s unsafe to call\n  free() twice — the limit is 300 (x >= 2).";
  expect(findQuote('"it\'s unsafe to call free() twice - the limit"', page)).toBe(page.slice(0, page.indexOf(" is")));
  const changed = ["safe to call free() twice", "twice — the limit is 30", "the limit is 300 (x <= 2)", ".*".repeat(9)];
  expect(changed.filter((quote) => findQuote(quote, page))).toEqual([]);
  expect(isGrounded("It's the user's call, and that's 'unsafe to call free() twice'.", [page])).toBe(true);
  expect(isGrounded("The manual's words are 'it is fine to call it twice'.", [page])).toBe(false);
});

test("terms match other forms of a word, parts of names and unspaced scripts, but not parts of words", () => {
  const count = (query, text) => new Terms(query).count(text);
  expect(count("How is it copied?", "Copy, copies, deepCopy, MAX_COPY, XMLCopy, copyright, microscopy")).toEqual([5]);
  expect(count("海獭", "我们看到海獭在水里")?.every((times) => times === 1)).toBe(true);
});

test("passages are bounded, and hold all of a document in order", () => {
  const piece = fc.oneof(
    fc.constantFrom("\n", "\n\n", "# ", " ", ". "),
    fc.tuple(fc.string(), fc.nat(400)).map(([text, times]) => text.repeat(times)),
  );
  const keepsAll = fc.property(fc.array(piece, { maxLength: 30, size: "max" }), (pieces) => {
    const texts = [...passagesOf(pieces.join(""))].map(({ text }) => text);
    expect(texts.join("").replace(/\s/g, "")).toBe(pieces.join("").replace(/\s/g, ""));
    expect(texts.filter((text) => text.length > MAX_PASSAGE_LENGTH)).toEqual([]);
  });
  fc.assert(keepsAll, { seed: 1 });
});
