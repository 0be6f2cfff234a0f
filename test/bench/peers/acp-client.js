// A minimal ACP client: JSON-RPC as ndjson over a child's stdio.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

export const now = () => performance.now();
export const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

export class Timeout extends Error {}

/** Polls until `test` is truthy; throws Timeout after `ms`. */
export async function until(what, test, ms = 30_000) {
  for (const end = now() + ms; now() < end; await sleep(10)) if (test()) return;
  throw new Timeout(`no ${what} in ${ms / 1000} s`);
}

export class AcpClient {
  /** Every session/update received, each with its arrival time in `at`. */
  updates = [];
  stderr = "";
  #pending = new Map();
  #nextId = 1;

  constructor(command, args, { cwd, env }) {
    this.cwd = cwd;
    this.spawnedAt = now();
    this.child = spawn(command, args, { cwd, env });
    this.child.on("error", (error) => this.#failAll(error.message));
    this.child.on("exit", (code, signal) => this.#failAll(`agent exited (${signal ?? code})`));
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (data) => {
      this.stderr = (this.stderr + data).slice(-4000);
    });
    createInterface({ input: this.child.stdout }).on("line", (line) => this.#receive(line));
  }

  request(method, params, ms = 60_000) {
    const id = this.#nextId++;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => reject(new Timeout(`no answer to ${method} in ${ms / 1000} s`)), ms);
      this.#pending.set(id, ({ result, error }) => {
        clearTimeout(timer);
        if (error) reject(new Error(`${method}: ${JSON.stringify(error).slice(0, 300)}`));
        else resolve(result);
      });
      this.#send({ id, method, params });
    });
  }

  initialize() {
    const clientInfo = { name: "acp-bench", version: "1.0.0" };
    const clientCapabilities = { fs: { readTextFile: false, writeTextFile: false }, terminal: false };
    return this.request("initialize", { protocolVersion: 1, clientInfo, clientCapabilities });
  }

  async newSession(mcpServers = [], ms) {
    return (await this.request("session/new", { cwd: this.cwd, mcpServers }, ms)).sessionId;
  }

  loadSession(sessionId) {
    return this.request("session/load", { sessionId, cwd: this.cwd, mcpServers: [] });
  }

  prompt(sessionId, text, ms) {
    return this.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }, ms);
  }

  cancel(sessionId) {
    this.#send({ method: "session/cancel", params: { sessionId } });
  }

  /** The text of all updates of one kind, from update number `from` on. */
  text(kind = "agent_message_chunk", from = 0) {
    return this.updates
      .slice(from)
      .map((u) => (u.sessionUpdate === kind && u.content?.text) || "")
      .join("");
  }

  #send(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  #receive(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return; // Some agents log to stdout.
    }
    const { id, method, params } = message ?? {};
    if (method === "session/update") {
      this.updates.push({ ...params.update, at: now() });
    } else if (method === "session/request_permission") {
      const { optionId } = params.options.find((o) => o.kind === "allow_once") ?? params.options[0];
      this.#send({ id, result: { outcome: { outcome: "selected", optionId } } });
    } else if (method) {
      if (id !== undefined) this.#send({ id, error: { code: -32601, message: "Method not found" } });
    } else {
      this.#pending.get(id)?.(message);
      this.#pending.delete(id);
    }
  }

  #failAll(message) {
    for (const settle of this.#pending.values()) settle({ error: message });
    this.#pending.clear();
  }
}
