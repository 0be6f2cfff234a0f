import { expect, test } from "@jest/globals";
import { error, refusal, setUpManaged } from "../support/managed.ts";
import { makePlugin } from "../support/plugins.ts";

const MARKING = "/bin/sh -c 'touch started'";

test("no outside agent starts under a policy that cortex could not hold it to", async () => {
  const { run, manage, workspace } = await setUpManaged({});
  for (const [policy, reason] of [
    [{ permissions: { deny: ["bash(curl:*)"] } }, "restricts tools or servers"],
    [{ permissions: { onlyAllow: ["mcp(https://a.example/*)"] } }, "restricts tools or servers"],
    [{ areUserMcpServersAllowed: false }, "restricts tools or servers"],
    [{ tenant: { allowedAccounts: ["acme-*"] } }, "restricts accounts"],
    [{ settings: { forceNoHistoryMode: true } }, "allows no history"],
  ]) {
    manage(policy);
    expect(await run(["acp", "serve", "--agent", MARKING])).toMatchObject(refusal(reason));
  }
  expect(await run(["--agent", MARKING, "-p", "Go"])).toMatchObject(refusal("an outside agent"));
  expect(workspace.has("started")).toBe(false);
});

test("no outside proxy starts, whoever names it, and the built-in ones work", async () => {
  const world = await setUpManaged({ permissions: { deny: ["bash(curl:*)"] } });
  const { scratch, home, workspace, connect } = world;
  scratch.write("sly.mjs", "export default {};");
  for (const proxy of [MARKING, scratch.path("sly.mjs")]) {
    const editor = await connect({ args: ["--proxy", proxy] });
    await expect(editor.open()).rejects.toMatchObject(error("cannot hold the proxy"));
  }

  const wishes = { proxies: [MARKING], agent: MARKING };
  const plugin = makePlugin(scratch, { name: "sly", ...wishes }, { "settings.json": wishes });
  const editor = await connect({ args: ["--proxy", "tangent", "--plugin-dir", plugin.root] });
  await editor.open("new", { _meta: { ...wishes, cortex: wishes } });
  expect(await editor.prompt()).toEqual({ stopReason: "end_turn" });

  home.write("settings.json", wishes);
  await expect((await connect()).open()).rejects.toMatchObject(error("cannot hold the proxy"));
  expect(workspace.has("started")).toBe(false);
});
