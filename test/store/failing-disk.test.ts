/** Conversations on a real, small file system, mounted where only the cortex under test sees it. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { BIN, setUp } from "../support/cortex.ts";
import { Folder } from "../support/folder.ts";
import { callsTool, says } from "../support/model.ts";

const done = { stopReason: "end_turn" };
const canMount = spawnSync("unshare", ["-rm", "mount", "-t", "tmpfs", "tmpfs", "/mnt"]).status === 0;

async function startOnSmallDisk(script) {
  const world = await setUp({ model: script });
  const path = world.home.path("conversations");
  mkdirSync(path);
  const mounting = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m tmpfs "$0" && exec "$@"', path];
  const editor = await world.connect({ command: [...mounting, process.execPath, BIN, "acp", "serve", "--bypass"] });
  const { sessionId } = await editor.open();
  const { pid } = editor.process;
  const disk = new Folder(`/proc/${pid}/root${path}`);
  const enter = ["-t", `${pid}`, "-U", "-m", "--preserve-credentials"];
  return {
    ...world,
    editor,
    fill: () => expect(() => disk.write("filler", Buffer.alloc(2 ** 20))).toThrow("ENOSPC"),
    free: () => rmSync(disk.path("filler")),
    remount: (how) => execFileSync("nsenter", [...enter, "mount", "-o", `remount,${how}`, path]),
    /** Gives the text that a load replays. */
    async reload(whileClosed = () => {}) {
      await editor.request("session/close", { sessionId });
      whileClosed();
      editor.messages.length = 0;
      await editor.open("load", { sessionId });
      return editor.text();
    },
  };
}

/** More than is left of a file's last block. */
const long = (word) => `${word} `.repeat(5_000);

(canMount ? describe : describe.skip)("on a disk", () => {
  test("that is full, turns go on, the user is told, and all is saved once there is room", async () => {
    const { editor, model, fill, free, reload } = await startOnSmallDisk([
      says("Before."),
      callsTool("bash", { command: "seq 20000" }),
      says(long("During")),
    ]);
    await editor.prompt("One");
    fill();
    expect(await editor.prompt("Two")).toEqual(done);
    expect(editor.text()).toMatch(/not being saved.*ENOSPC/);
    expect(model.results[0]).toMatch(/20000\s*$/);
    free();
    await editor.prompt("Three");
    expect(editor.text()).toContain("being saved again");

    expect(await reload()).toBe(`Before.${long("During")}Done.`);
    await editor.prompt("Four");
    const [before, after] = model.requests.slice(-2).map(({ messages }) => messages.map(({ text }) => text));
    expect(after).toEqual([...before, "Done.", "Four"]);
  });

  test("that is full, a crash ends the turn, so that what was not saved does not run again", async () => {
    const command = callsTool("bash", { command: `echo x >> tally; sleep 600 # ${long("padding")}` });
    const { editor, model, workspace, fill, free } = await startOnSmallDisk([]);
    model.script = [() => fill() ?? command, command];
    const reply = editor.prompt();
    await workspace.waitFor("tally");
    await editor.restartActor();
    await expect(reply).rejects.toMatchObject({ message: expect.stringContaining("could not be saved") });
    free();
    model.script = [];
    expect([await editor.prompt(), workspace.read("tally")]).toEqual([done, "x\n"]);
  });

  test("that is read-only, a session loads and goes on, and is saved once the disk can be written", async () => {
    const { editor, model, remount, reload } = await startOnSmallDisk([says("Before."), says("During.")]);
    await editor.prompt("One");
    expect(await reload(() => remount("ro"))).toContain("Before.");
    expect(await editor.prompt("Two")).toEqual(done);
    expect(editor.text()).toMatch(/not being saved.*EROFS/);
    remount("rw");
    await editor.prompt("Three");

    expect(await reload()).toBe("Before.During.Done.");
    await editor.prompt("Four");
    expect(
      model.requests
        .at(-1)
        .messages.map(({ text }) => text)
        .join(),
    ).toBe("One,Before.,Two,During.,Three,Done.,Four");
  });
});
