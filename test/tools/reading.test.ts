import { expect, test } from "@jest/globals";
import { runTools, startCortex } from "../support/cortex.ts";
import { call, callsTools } from "../support/model.ts";
import { gate } from "../support/signal.ts";

const read = (file_path, range?) => call("read", { file_path, ...range });
const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

test("read gives numbered ranges and says how to go on, in a file of any size", async () => {
  const files = { small: lines(5), huge: lines(1_600_000), wide: "x".repeat(10_000), empty: "" };
  const calls = [
    read("small", { offset: 2, limit: 2 }),
    read("small", { offset: 9, limit: null }),
    read("huge", { offset: 1_600_000 }),
    read("empty"),
    read("huge"),
    read("wide"),
  ];
  const { results } = await runTools(calls, { files });
  expect(results).toEqual([
    "2\tline 2\n3\tline 3\n[More lines follow. Continue with offset 4.]",
    "[The file has only 5 lines.]",
    "1600000\tline 1600000",
    "[The file is empty.]",
    expect.stringMatching(/2000\tline 2000\n.*offset 2001\.\]$/),
    expect.stringMatching(/^1\tx{4000}… \[line cut\]$/),
  ]);
});

test("read refuses what is not a text file, and does not hang on a pipe", async () => {
  const calls = [call("bash", { command: "mkfifo pipe" }), read("pipe"), read("."), read("binary"), read("none")];
  const { results } = await runTools(calls, { files: { binary: Buffer.of(0x7f, 0x45, 0, 0, 0, 0, 0xff, 2, 0) } });
  expect(results.slice(1)).toEqual(
    ["not a regular file", "is a folder", "not a text file", "No file"].map((words) => expect.stringContaining(words)),
  );
});

test("independent reads run at the same time", async () => {
  const bothAsked = gate();
  const { editor, model } = await startCortex({
    capabilities: { fs: { readTextFile: true } },
    files: { a: "", b: "" },
    model: [callsTools(read("a"), read("b"))],
  });
  editor.handlers["fs/read_text_file"] = async ({ path }) => {
    if (editor.received("fs/read_text_file").length === 2) bothAsked.open();
    await bothAsked.opened;
    return { content: path.slice(-1) };
  };
  await editor.prompt();
  expect(model.results).toEqual(["1\ta", "1\tb"]);
});

const tree = {
  ".gitignore": "ignored/\n*.gen.ts\n",
  ".git/config": "needle",
  ".github/ci.ts": "",
  "ignored/x.ts": "needle",
  "src/a.gen.ts": "needle",
  "src/a.ts": "one\r\nNeedle two\r\n",
  "src/deep/b.ts": "-needle\n",
  "top.md": "needle\n",
};

test("glob honours .gitignore, and needs nothing on PATH", async () => {
  const glob = (pattern, path?) => call("glob", { pattern, path });
  const calls = [
    glob("*.ts"),
    glob("src/*.ts"),
    glob("./*"),
    glob("**/b.*", "src"),
    glob("../*.md", "src"),
    glob("*.none"),
  ];
  const { results } = await runTools(calls, { files: tree, env: { PATH: "" } });
  expect(results).toEqual([
    ".github/ci.ts\nsrc/a.ts\nsrc/deep/b.ts",
    "src/a.ts",
    ".gitignore\ntop.md",
    "src/deep/b.ts",
    "top.md",
    "No files match.",
  ]);
});

test("grep honours .gitignore, and takes its pattern as text and not as an option", async () => {
  const grep = (pattern, rest?) => call("grep", { pattern, ...rest });
  const calls = [
    grep("needle"),
    grep("needle", { ignore_case: true, glob: "*.ts" }),
    grep("-needle"),
    grep("two$", { path: "src/a.ts", context: 1 }),
  ];
  const { results } = await runTools(calls, { files: tree });
  expect(results).toEqual([
    "src/deep/b.ts:1:-needle\ntop.md:1:needle",
    "src/a.ts:2:Needle two\nsrc/deep/b.ts:1:-needle",
    "src/deep/b.ts:1:-needle",
    "src/a.ts:1-one\nsrc/a.ts:2:Needle two",
  ]);
});

test("a search ignores what git ignores and no more, and takes patterns as people write them", async () => {
  const files = { ".git/HEAD": "", "../.gitignore": "*\n", "src/a.ts": "x", "app/(auth)/[id]/p.tsx": "x" };
  const calls = [
    call("glob", { pattern: "app/(auth)/[id]/**" }),
    call("glob", { pattern: "src/*.ts", path: "src" }),
    call("grep", { pattern: "x", path: "src", glob: "src/*.ts" }),
    call("grep", { pattern: "x", glob: "*.js,*.ts" }),
  ];
  const { results } = await runTools(calls, { files });
  expect(results).toEqual(["app/(auth)/[id]/p.tsx", "src/a.ts", "src/a.ts:1:x", "src/a.ts:1:x"]);
});

test("a search with too many results stops, and says so", async () => {
  const { results } = await runTools([call("grep", { pattern: "line" })], { files: { a: lines(200_000) } });
  expect(results[0]).toMatch(/a:300:line 300\n\[More matches/);
});
