import { generateKeyPairSync } from "node:crypto";
import { expect, test } from "@jest/globals";
import { callsTool } from "../support/model.ts";
import { setUpSnowflake } from "../support/snowflake.ts";
import { KEYS, OAUTH_TOKEN, PASSWORD, PAT } from "../support/snowflake-logins.ts";

const done = { stopReason: "end_turn" };
const pem = (key, more = {}) => key.export({ type: "pkcs8", format: "pem", ...more });
const BROWSER_OAUTH = { authenticator: "OAUTH_AUTHORIZATION_CODE" };

test.each([
  ["an access token", { authenticator: "programmatic_access_token", password: PAT }, []],
  ["a key pair", { private_key_path: "~/plain.p8" }, []],
  [
    "an encrypted key",
    { authenticator: "SNOWFLAKE_JWT", private_key_file: "~/locked.p8", private_key_file_pwd: "open up" },
    [],
  ],
  ["an OAuth token", { authenticator: "oauth", token_file_path: "~/token" }, []],
  ["browser OAuth", BROWSER_OAUTH, ["BROWSER", "authorization_code", "refresh_token"]],
  ["single sign-on", { authenticator: "externalbrowser" }, ["BROWSER", "EXTERNALBROWSER", "RENEW"]],
  ["a password", { password: PASSWORD }, ["SNOWFLAKE", "RENEW"]],
])("%s completes a turn with SQL, although its token expires on the way", async (_, login, events) => {
  const { start, account, model, user, home } = await setUpSnowflake({ login });
  user.write("plain.p8", pem(KEYS.privateKey));
  user.write("locked.p8", pem(KEYS.privateKey, { cipher: "aes-256-cbc", passphrase: "open up" }));
  user.write("token", `\uFEFF${OAUTH_TOKEN}\r\n`);
  model.script = [() => account.logins.expireTokens() ?? callsTool("sql_execute", { sql: "SELECT 1 AS n" })];
  const editor = await start();
  expect(await editor.prompt()).toEqual(done);
  expect([model.results, editor.text(), editor.approvals]).toEqual([["N\n1\n[1 row.]"], "Done.", []]);
  expect(model.requests[0].body.model).toBe("claude-sonnet-4-6");
  expect(account.statements).toMatchObject([{ role: "ANALYST" }]);
  expect(account.logins.events).toEqual(events);
  await editor.quit();
  const written = JSON.stringify(editor.messages) + home.read("logs/cortex.log");
  const secrets = [
    PAT,
    OAUTH_TOKEN,
    PASSWORD,
    ...account.logins.sessions.keys(),
    ...account.logins.accessTokens.keys(),
  ];
  expect(secrets.filter((secret) => written.includes(secret))).toEqual([]);
});

test("a kept login serves later processes, which renew it once between them before it expires", async () => {
  const { run, account, home } = await setUpSnowflake({ login: BROWSER_OAUTH });
  expect((await run(["auth", "login", "-c", "default"])).stdout).toContain("claude-sonnet-4-6 answered");
  home.write("cortex-credentials.json", home.read("cortex-credentials.json").replace(/(renewAt\\":)\d+/, "$11"));
  const answers = await Promise.all([run(["-p", "Hi"]), run(["-p", "Hi"])]);
  expect(answers.map(({ stdout }) => stdout)).toEqual(["Done.", "Done."]);
  expect(account.logins.events).toEqual(["BROWSER", "authorization_code", "refresh_token"]);
});

test("a session that is gone for good comes back by the ID token, and without a keychain no token is written", async () => {
  const { start, account, home } = await setUpSnowflake({
    login: {},
    homeFiles: {},
    env: { DBUS_SESSION_BUS_ADDRESS: "disabled:" },
  });
  if (process.platform !== "linux") home.write("settings.json", { credentials: { store: "file" } });
  const editor = await start();
  await editor.prompt();
  account.logins.expireTokens();
  account.logins.masters.clear();
  expect(await editor.prompt()).toEqual(done);
  expect(account.logins.events).toEqual(["BROWSER", "EXTERNALBROWSER", "RENEW", "ID_TOKEN"]);
  if (process.platform !== "linux") return;
  expect(editor.text("agent_thought_chunk")).toContain("lasts only until cortex exits");
  expect(home.has("cortex-credentials.json")).toBe(false);
});

test("a failed login is the auth error at the prompt, and a wrong password is sent only once", async () => {
  const { start, account, saveConnections, user, model } = await setUpSnowflake({
    login: { password: "wrong" },
    dialect: "openai",
  });
  const editor = await start({ env: { BROWSER: "", SSH_CONNECTION: "remote" } });
  user.write("other.p8", pem(generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey));
  user.write("locked.p8", pem(KEYS.privateKey, { cipher: "aes-256-cbc", passphrase: "open up" }));
  for (const [login, words] of [
    [{ password: "wrong" }, /Incorrect username or password.*cortex auth login -c default/],
    [{ token: "not-the-token" }, /refused the login of "default": Invalid token \[key\]/],
    [{ private_key_file: "~/other.p8" }, /refused the login/],
    [{ private_key_file: "~/locked.p8", private_key_file_pwd: "no" }, /does not open with its passphrase/],
    [{ authenticator: "snowflake" }, /has no password/],
    [BROWSER_OAUTH, /none opens here.*cortex auth login/],
    [{ authenticator: "workload_identity" }, /cortex lacks/],
  ]) {
    saveConnections({ default: account.connection(login) });
    await expect(editor.prompt()).rejects.toMatchObject({ code: -32000, message: expect.stringMatching(words) });
  }
  expect([account.logins.events, model.requests]).toEqual([["SNOWFLAKE"], []]);
});
