import { expect, test } from "@jest/globals";
import { readResult } from "../../src/mcp/results.ts";

test("null counts as nothing, wherever a server writes it", () => {
  expect(readResult({ content: null, structuredContent: null, isError: null })).toEqual({
    text: "[No text.]",
    images: [],
    failed: false,
  });
  expect(readResult({ content: [{ type: "text", text: "Done.", resource: null }] }).text).toBe("Done.");
});

test("an image goes to the model as what it is, whatever it is called", () => {
  const data = btoa("\xff\xd8\xff\xe0");
  const content = ["image/png", "image/JPG", undefined].map((mimeType) => ({ type: "image", mimeType, data }));
  expect(readResult({ content }).images).toEqual(
    Array(3).fill({ type: "image", image: { media_type: "image/jpeg", data } }),
  );
  expect(readResult({ content: [{ type: "image", mimeType: "image/svg+xml", data: btoa("<svg/>") }] }).text).toBe(
    "[6 bytes of image/svg+xml, which cannot be shown.]",
  );
});
