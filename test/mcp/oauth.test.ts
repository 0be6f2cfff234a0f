import { expect, test } from "@jest/globals";
import { agreeableBrowser } from "../support/browser.ts";
import { scratchFolder, setUp } from "../support/cortex.ts";
import { FILE_STORE, freePort, startWithServers, unruly } from "../support/mcp.ts";
import { Authority, RemoteServer } from "../support/mcp-remote.ts";
import { callsTool } from "../support/model.ts";
import { eventually, gate } from "../support/signal.ts";

async function guarded() {
  const authority = await new Authority().start();
  const remote = await new RemoteServer({ authority }).start();
  return { authority, remote, env: { BROWSER: agreeableBrowser(scratchFolder()) } };
}

test("one login serves every process, and those that race to renew it spend its refresh token once", async () => {
  const { authority, remote, env } = await guarded();
  const { run, home } = await setUp({
    env,
    homeFiles: { ...FILE_STORE, "mcp.json": { mcpServers: { far: remote.entry } } },
  });
  const echo = async () => (await run(["mcp", "call", "far", "echo"], { all: true })).all;
  authority.lifeSeconds = 0.001;
  expect((await run(["mcp", "start"])).stdout).toContain("1 connected");
  expect([...authority.clients.values()]).toMatchObject([{ client_name: "cortex" }]);

  // The token would still be taken, so this renewal comes before its expiry.
  [authority.lifeSeconds, authority.refreshes] = [3600, 0];
  expect(await Promise.all([echo(), echo(), echo(), echo()])).toEqual(["echo", "echo", "echo", "echo"]);
  expect(authority.refreshes).toBe(1);

  authority.accessTokens.clear();
  authority.isDown = true;
  expect(await echo()).toContain("could not be renewed just now, and is kept");
  authority.isDown = false;
  expect(await echo()).toBe("echo");
  expect(authority.consents).toHaveLength(1);
  const { stdout } = await run(["mcp", "get", "far"]);
  expect(stdout).toContain("OAuth login");
  expect(stdout + home.read("logs/mcp-far.log") + home.read("mcp.json")).not.toMatch(/(access|refresh)-\w{8}/);

  expect((await run(["mcp", "logout", "far"])).stdout).toBe("Logged out of far.");
  expect(home.read("cortex-credentials.json")).not.toMatch(/(access|refresh)-\w{8}/);
});

test("without a keychain a login lasts for its process, through renewals and lost sessions", async () => {
  const { authority, remote, env } = await guarded();
  const { editor, model, home, use, status } = await startWithServers({ far: remote.entry }, { env });
  expect(await use("far__echo")).toBe("echo");
  expect((await status()).far.warnings.join()).toContain("lasts only until cortex exits");

  const sessions = [editor.sessionId, (await editor.open()).sessionId, (await editor.open()).sessionId];
  authority.accessTokens.clear();
  model.script = Array(6).fill(({ messages }) =>
    messages.at(-1).role === "tool" ? { text: [messages.at(-1).text] } : callsTool("mcp__far__echo"),
  );
  await Promise.all(sessions.map((id) => editor.prompt("Go", id)));
  expect(remote.events).toEqual(["echo", "echo", "echo", "echo"]);
  expect(authority.refreshes).toBe(1);

  remote.unknownSession = 401;
  remote.sessions.clear();
  expect(await use("far__echo")).toBe("echo");
  expect([authority.consents.length, home.has("cortex-credentials.json")]).toEqual([1, false]);
  await status({ action: "login", name: "far" });
  await eventually(() => authority.consents.length === 2);
  expect(await use("far__echo")).toBe("echo");
});

test("quitting begins no renewal, and lets one that has begun store its new refresh token", async () => {
  const { authority, remote, env } = await guarded();
  authority.lifeSeconds = 0.001;
  const { editor, model, run, connect } = await startWithServers({ far: remote.entry }, { env, homeFiles: FILE_STORE });
  authority.refreshes = 0;
  await editor.quit();
  await eventually(() => remote.goodbyes === 1);
  expect(authority.refreshes).toBe(0);

  const second = await connect({ args: ["--bypass"] });
  const { sessionId } = await second.open();
  await eventually(async () => (await second.request("_cortex/mcp", { sessionId })).servers[0].status === "connected");
  const answer = gate();
  [authority.held, authority.refreshes] = [answer.opened, 0];
  model.script = [callsTool("mcp__far__echo")];
  void second.prompt();
  await eventually(() => authority.refreshes === 1);
  const quitting = second.quit();
  await eventually(() => remote.goodbyes === 2);
  answer.open();
  await quitting;
  expect([(await run(["mcp", "call", "far", "echo"])).stdout, authority.consents.length]).toEqual(["echo", 1]);
});

test("with no browser a session shows the address and goes on, and a pasted address logs it in", async () => {
  const { authority, remote } = await guarded();
  const { editor, run, use, status, becomes } = await startWithServers(
    { far: remote.entry, near: unruly() },
    { wait: false, homeFiles: FILE_STORE },
  );
  const url = await eventually(async () => (await status()).far.loginUrl);
  await becomes("near", "connected");
  expect(await use("near__echo")).toBe("echo");
  expect(editor.text()).toContain(`Run \`cortex mcp login far\`, or open ${url}`);

  const logIn = async () => {
    const login = run(["mcp", "login", "far"], { stdin: "pipe" });
    const shown = await new Promise((resolve) => login.stderr.once("data", resolve));
    const consent = await fetch(/http\S+/.exec(shown)[0], { redirect: "manual" });
    login.stdin.write(`http://localhost/callback?code=x&state=wrong\n${consent.headers.get("location")}\n`);
    expect(await login).toMatchObject({
      stdout: "Logged in to far.",
      stderr: expect.stringContaining("not the address"),
    });
  };
  await logIn();
  await becomes("far", "connected");
  expect(await use("far__echo")).toBe("echo");

  await logIn();
  await use("far__echo");
  expect(remote.headers.at(-1).authorization).toBe(`Bearer ${[...authority.accessTokens.keys()][1]}`);
});

test("the oauth fields take the place of discovery and registration", async () => {
  const { authority, remote, env } = await guarded();
  const port = await freePort();
  authority.clients.set("mine", { redirect_uris: [`http://localhost:${port}/callback`] });
  const oauth = {
    client_id: "mine",
    redirect_port: port,
    scope: "read write",
    authorization_server_url: authority.url,
  };
  const { run } = await setUp({
    env,
    homeFiles: { ...FILE_STORE, "mcp.json": { mcpServers: { far: { ...remote.entry, oauth } } } },
  });
  expect((await run(["mcp", "login", "far"])).stdout).toBe("Logged in to far.");
  expect([authority.consents, authority.clients.size]).toMatchObject([[{ client_id: "mine", scope: "read write" }], 1]);
  expect((await run(["mcp", "list"])).stdout).toContain(`client_id=mine, redirect_port=${port}, scope=read write`);
});

test("logins that wait on one port each get their answer, whichever process listens", async () => {
  const { authority, remote } = await guarded();
  const port = await freePort();
  authority.clients.set("mine", { redirect_uris: [`http://localhost:${port}/callback`] });
  const entry = { ...remote.entry, oauth: { client_id: "mine", redirect_port: port } };
  const { editor, run, status, becomes } = await startWithServers(
    { one: entry, two: entry, three: entry },
    { wait: false, homeFiles: FILE_STORE },
  );
  const addressOf = (name) => eventually(async () => (await status())[name].loginUrl);
  const logIn = async (name) => {
    const done = run(["mcp", "login", name]);
    return { done, url: /http\S+/.exec(await new Promise((resolve) => done.stderr.once("data", resolve)))[0] };
  };
  await Promise.all(["one", "two", "three"].map(addressOf));
  const [two, three] = await Promise.all([logIn("two"), logIn("three")]);
  await Promise.all([fetch(await addressOf("one")), fetch(two.url)]);
  await Promise.all([becomes("one", "connected"), becomes("two", "connected")]);
  expect((await two.done).stdout).toBe("Logged in to two.");

  await editor.quit();
  await eventually(() =>
    fetch(three.url).then(
      ({ ok }) => ok,
      () => false,
    ),
  );
  expect((await three.done).stdout).toBe("Logged in to three.");
});

test("a login that is refused, comes from another issuer or would go unencrypted stores nothing", async () => {
  const cases = [
    [{ answer: { error: "access_denied", code: "" } }, "access_denied"],
    [{ answer: { iss: "https://other.test" } }, "came from https://other.test"],
    [
      { claims: { token_endpoint: "http://plain.invalid/token" } },
      "http://plain.invalid/token, which is not encrypted",
    ],
  ];
  const attempt = async ([faults, cause]) => {
    const { authority, remote, env } = await guarded();
    Object.assign(authority, faults);
    const homeFiles = { ...FILE_STORE, "mcp.json": { mcpServers: { far: remote.entry } } };
    const { run, home } = await setUp({ env, homeFiles });
    expect(await run(["mcp", "login", "far"])).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(cause) });
    expect([authority.accessTokens.size, home.has("cortex-credentials.json")]).toEqual([0, false]);
  };
  await Promise.all(cases.map(attempt));
});
