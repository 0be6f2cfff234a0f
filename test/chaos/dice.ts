import { createHash } from "node:crypto";

/** Seeded choices. Each part of a run has dice of its own, so that timing in one part changes no choice in another. */
export class Dice {
  readonly #seed;
  #throws = 0;

  constructor(seed) {
    this.#seed = seed;
  }

  fork(name) {
    return new Dice(`${this.#seed}/${name}`);
  }

  /** A whole number from 0 to `limit - 1`. */
  below(limit) {
    return (
      createHash("sha256")
        .update(`${this.#seed}#${this.#throws++}`)
        .digest()
        .readUInt32BE() % limit
    );
  }

  oneIn(count) {
    return this.below(count) === 0;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** The key of one entry of `table`, each as likely as its `weight` says. */
  weighted(table) {
    return this.pick(Object.entries(table).flatMap(([key, { weight }]) => Array(weight).fill(key)));
  }
}
