/** JSON-RPC on stdin and stdout, for the programs that must owe nothing to cortex or to an SDK. */
import { createInterface } from "node:readline";

/** `handle` gets each request and notification. What it throws is the error. */
export function connect(handle) {
  const waiting = new Map();
  let lastId = 0;
  const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  async function receive({ id, method, params, result, error }) {
    if (method === undefined) return error ? waiting.get(id).reject(error) : waiting.get(id).resolve(result);
    try {
      const result = await handle(method, params, id);
      if (id !== undefined) send({ id, result: result ?? {} });
    } catch ({ code = -32603, message }) {
      if (id !== undefined) send({ id, error: { code, message } });
    }
  }

  createInterface({ input: process.stdin })
    .on("line", (line) => receive(JSON.parse(line)))
    .on("close", () => process.exit());
  return {
    notify: (method, params) => send({ method, params }),
    /** The promise carries the request's `id`. */
    request(method, params) {
      const id = ++lastId;
      send({ id, method, params });
      return Object.assign(new Promise((resolve, reject) => waiting.set(id, { resolve, reject })), { id });
    },
  };
}
