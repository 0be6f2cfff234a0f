import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { eventually } from "./signal.ts";

export class Folder {
  readonly root;

  constructor(root, files = {}) {
    this.root = root;
    mkdirSync(root, { recursive: true });
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path(name) {
    return join(this.root, name);
  }

  /** Anything but text or bytes is written as JSON. */
  write(name, content) {
    mkdirSync(dirname(this.path(name)), { recursive: true });
    writeFileSync(
      this.path(name),
      typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
    );
  }

  link(name, target) {
    symlinkSync(target, this.path(name));
  }

  has(name) {
    return existsSync(this.path(name));
  }

  read(name) {
    return readFileSync(this.path(name), "utf8");
  }

  bytes(name) {
    return readFileSync(this.path(name));
  }

  /** Resolves with the file's text, once that is a whole line. */
  waitFor(name) {
    return eventually(() => this.has(name) && this.read(name).endsWith("\n") && this.read(name));
  }
}
