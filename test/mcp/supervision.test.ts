/** Servers that die, hang or will not go, and a host process that does. */
import { rmSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { startWithServers, unruly, wrapped } from "../support/mcp.ts";
import { RemoteServer } from "../support/mcp-remote.ts";
import { call, callsTools } from "../support/model.ts";
import { descendantsOf, isRunning } from "../support/processes.ts";
import { eventually } from "../support/signal.ts";

test("a server that dies comes back, and the call that it took with it is not repeated", async () => {
  const { editor, workspace, use, journal, status, becomes } = await startWithServers({ frail: unruly() });
  expect(await use("frail__exit")).toMatch(/outcome is unknown.*exited with code 3.*Out of cheese/s);
  expect(await use("frail__echo")).toBe("echo");
  expect(journal().events).toEqual(["started", "exit", "started", "echo"]);

  workspace.write("broken", "");
  process.kill(journal().pids.at(-1), "SIGKILL");
  await eventually(async () => (await status()).frail.error?.includes("was refused"));
  expect((await status()).frail.status).toBe("reconnecting");
  const waiting = use("frail__echo", { say: "waited" });
  await editor.until(() => editor.toolCalls.length === 3);
  rmSync(workspace.path("broken"));
  expect(await waiting).toBe("waited");

  await editor.restartActor("mcp:frail");
  await becomes("frail", "connected");
  expect(await use("frail__echo")).toBe("echo");
  await eventually(() => !isRunning(...journal().pids.slice(0, -1)));
});

test("a server whose very first start fails is started again", async () => {
  const { command, args } = unruly();
  const late = { command: "sh", args: ["-c", 'mkdir tried 2>/dev/null || exec "$@"', "sh", command, ...args] };
  const { use } = await startWithServers({ late });
  expect(await use("late__echo")).toBe("echo");
});

test("a server that has stopped answering is replaced after a timeout", async () => {
  const { use, journal, noted } = await startWithServers({ stuck: { ...unruly(), timeout: 200 } });
  expect(await use("stuck__spin")).toContain("timed out");
  await noted("started", 2);
  await eventually(async () => (await use("stuck__echo")) === "echo");
  await eventually(() => !isRunning(journal().pids[0]));
});

test.each(["SIGKILL", "SIGSTOP"])("the turn goes on after %s of the host process", async (signal) => {
  const { editor, model, journal, noted } = await startWithServers({ a: unruly("stubborn"), b: unruly() });
  model.script = [callsTools(call("mcp__a__hang"), call("mcp__b__echo"))];
  const reply = editor.prompt();
  await noted("hang");
  const old = [(await editor.actor("mcp:a")).pid, ...journal().pids];
  process.kill(old[0], signal);
  // Missed probes would find it too, after ten seconds.
  if (signal === "SIGSTOP") await editor.restartActor("mcp:a");
  expect(await reply).toEqual({ stopReason: "end_turn" });
  expect(model.results[0]).toContain("outcome is unknown");
  expect(journal().events.filter((event) => event === "hang")).toHaveLength(1);
  model.script = [callsTools(call("mcp__a__echo"), call("mcp__b__echo"))];
  await editor.prompt();
  expect(model.results.slice(2)).toEqual(["echo", "echo"]);
  await eventually(() => !isRunning(...old));
});

test.each(["quits", "is killed"])("nothing is left when cortex %s, though it ignores EOF and signals", async (how) => {
  const servers = { wrapped: wrapped(unruly("stubborn")), mute: unruly("stubborn", "mute") };
  const { editor, noted } = await startWithServers(servers, { wait: false });
  await noted("started", 2);
  const pids = descendantsOf(editor.process.pid).map(({ pid }) => pid);
  if (how === "quits") await editor.quit();
  else editor.process.kill("SIGKILL");
  await eventually(() => !isRunning(...pids));
});

test("servers that never answer or cannot start hold up nothing, and are named to the model and the user", async () => {
  const silent = await new RemoteServer({ traits: { mute: true } }).start();
  const servers = { mute: unruly("mute"), silent: silent.entry, missing: { command: "no-such-server" } };
  const { editor, model, type, becomes } = await startWithServers(servers, { wait: false });
  await becomes("missing", "failed");
  expect(await editor.prompt()).toEqual({ stopReason: "end_turn" });
  expect(model.requests[0].messages[0].text).toMatch(
    /mute is still connecting.*silent is still connecting.*missing has failed/s,
  );
  expect(await type("/mcp")).toMatch(
    /mute +stdio +connecting.*silent +http +connecting.*missing +stdio +failed.*PATH searched/s,
  );
});

test("a server that floods its output costs the others nothing", async () => {
  const { use, becomes, home } = await startWithServers({ flood: { command: "yes" }, calm: unruly() }, { wait: false });
  await becomes("calm", "connected");
  await eventually(() => home.has("logs/mcp-flood.log") && home.read("logs/mcp-flood.log").includes("too fast"));
  expect(await use("calm__echo")).toBe("echo");
});

test("an HTTP server that forgets its sessions or is redeployed is joined again, and no call runs twice", async () => {
  const remote = await new RemoteServer().start();
  const { use, becomes } = await startWithServers({ far: remote.entry });
  for (const status of [404, 400]) {
    remote.unknownSession = status;
    remote.sessions.clear();
    expect(await use("far__echo")).toBe("echo");
  }
  const hanging = use("far__hang");
  await remote.changed.until(() => remote.events.includes("hang"));
  remote.stop();
  expect(await hanging).toContain("outcome is unknown");
  await becomes("far", "reconnecting");
  const waiting = use("far__echo");
  await remote.start();
  expect(await waiting).toBe("echo");
  expect(remote.events).toEqual(["echo", "echo", "hang", "echo"]);
});
