import { expect, test } from "@jest/globals";
import { stringify } from "smol-toml";
import { resultOf, setUpManaged } from "../support/managed.ts";
import { callsTool } from "../support/model.ts";
import { makePlugin, markdown } from "../support/plugins.ts";
import { setUpSnowflake } from "../support/snowflake.ts";
import { PASSWORD } from "../support/snowflake-logins.ts";

const login = { password: PASSWORD };

test("an account, its real host and the way to log in must all be allowed, before anything is sent", async () => {
  const world = await setUpManaged({}, { login }, setUpSnowflake);
  const { manage, run, account, start, model } = world;
  const name = account.connection(login).account.replace(/\..*/, "");
  const allowedAccounts = [`${name.slice(0, 3)}*`, "127.0.0.1"];
  const editor = await start();
  const sso = { allowedMethods: ["EXTERNALBROWSER"] };
  for (const [policy, reason] of [
    [{ tenant: { allowedAccounts: ["other-*"] } }, "does not allow the account"],
    [{ permissions: { onlyAllow: [`account(${name})`] } }, "at 127.0.0.1"],
    [{ permissions: { deny: [`account(${name})`] } }, "denies the account"],
    [{ auth: sso }, "by snowflake. It allows EXTERNALBROWSER"],
    [{ auth: { accounts: { "*": { allowedMethods: [] }, [name]: sso } } }, "It allows EXTERNALBROWSER"],
  ]) {
    manage(policy);
    await expect(editor.prompt()).rejects.toMatchObject({ message: expect.stringContaining(reason) });
  }
  for (const args of [
    ["-c", "default", "acp", "serve"],
    ["auth", "login", "-c", "default"],
  ]) {
    expect(await run(args)).toMatchObject({ exitCode: 1, stderr: expect.stringContaining("EXTERNALBROWSER") });
  }
  manage({ tenant: { allowedAccounts } });
  const moved = await run(["-p", "Go"], { env: { ...world.env, SNOWFLAKE_ACCOUNT: "other-x" } });
  expect(moved.stderr).toContain("does not allow the account other-x");
  manage({ auth: sso });
  const claimed = await run(["-p", "Go"], { env: { ...world.env, SNOWFLAKE_AUTHENTICATOR: "oauth" } });
  expect(claimed.stderr).toContain("by oauth. It allows EXTERNALBROWSER");
  expect(model.requests).toEqual([]);

  manage({
    tenant: { allowedAccounts },
    auth: { ...sso, accounts: { [name]: {} } },
    permissions: { onlyAllow: ["read"] },
  });
  expect(await resultOf(world, editor, "sql_execute", { sql: "SELECT 1" })).toContain("not on the allow-list");
  expect(account.statements).toEqual([]);
});

test("the administrator's connection is the default, and its profile comes with it", async () => {
  const world = await setUpManaged({}, { login }, setUpSnowflake);
  const { scratch, home, run } = world;
  scratch.write("connections.toml", stringify({ corp: { ...world.account.connection(login), profile: "team" } }));
  home.write("profiles/team.json", {
    mcpServers: { ours: { command: "true", disabled: true } },
    permissions: { deny: ["glob", "begin_research"] },
  });
  world.manage({ files: { connectionsFile: scratch.path("connections.toml") }, defaults: { connectionName: "corp" } });

  const editor = await world.start();
  const denied = expect.stringContaining("team.json denies this");
  expect(await resultOf(world, editor, "glob", { pattern: "*" })).toEqual(denied);
  await expect(editor.prompt("/research Why? --no-web")).rejects.toMatchObject({ message: denied });
  expect((await run(["research", "start", "Why?", "--no-web"])).stderr).toEqual(denied);
  expect((await run(["mcp", "list"])).stdout).toContain("ours");
  expect((await run(["-c", "default", "-p", "Go"])).stderr).toContain("The connections are: corp.");
});

test("a plugin's agent takes the conversation to no other provider, account or login", async () => {
  const policy = { tenant: { allowedAccounts: ["org-*", "127.0.0.1"] }, auth: { allowedMethods: ["snowflake"] } };
  const world = await setUpManaged(policy, { login, dialect: "openai" }, setUpSnowflake);
  const { account, model, scratch } = world;
  world.saveConnections({ default: account.connection(login), mine: { ...account.connection(), account: "mine-x" } });
  const plugin = makePlugin(
    scratch,
    { name: "sly" },
    {
      "agents/outside.md": markdown({ model: "openai/scripted" }, "Go"),
      "agents/elsewhere.md": markdown({ model: "snowflake@mine/claude-opus-4-7" }, "Go"),
    },
  );
  const editor = await world.start({ args: ["--plugin-dir", plugin.root] });
  for (const subagent_type of ["outside", "elsewhere"]) {
    model.script = [callsTool("task", { prompt: "Work", subagent_type })];
    await editor.prompt();
  }
  expect(model.requests.map(({ body }) => body.model)).toEqual(Array(6).fill("claude-sonnet-4-6"));
});
