/** Lets a test wait for a condition by looking again whenever something has happened. */
export class Signal {
  #waiting = [];

  fire() {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  /** Resolves with the first truthy result of `test`. */
  async until(test) {
    for (;;) {
      const result = test();
      if (result) return result;
      await new Promise((resolve) => this.#waiting.push(resolve));
    }
  }
}

/** A promise that the test settles. */
export function gate() {
  let open = (_value?: unknown) => {};
  const opened = new Promise((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

/** For what announces no change, such as the end of another process's child. The test's timeout is the deadline. */
export async function eventually(test) {
  for (const end = Date.now() + 20_000; Date.now() < end; await new Promise((resolve) => setTimeout(resolve, 10))) {
    const result = await test();
    if (result) return result;
  }
  throw new Error(`This never came true: ${test}`);
}
