import { expect, test } from "@jest/globals";
import { setUpManaged } from "../support/managed.ts";
import { call, callsTool, callsTools, says } from "../support/model.ts";
import { hook, makePlugin, markdown } from "../support/plugins.ts";

test("a plugin's agent has its own prompt and tools, under the policy, the session's rules and the hooks", async () => {
  const commands = ["touch made", "mkdir unlisted", "touch denied", "touch disallowed", "touch hooked"];
  const world = await setUpManaged(
    { permissions: { dangerouslyAllowAll: true, deny: ["bash(touch denied)"] } },
    {
      model: [
        callsTool("task", { prompt: "Make the files", subagent_type: "maker" }),
        callsTools(...commands.map((command) => call("bash", { command }))),
        says("Made."),
        says("Made and checked."),
      ],
    },
  );
  const { model, workspace } = world;
  const hooks = {
    PreToolUse: hook("! grep -q hooked || exit 2", "Bash"),
    SubagentStop: hook(`grep -q '"stop_hook_active":true' || { echo Check them >&2; exit 2; }`, "maker"),
  };
  const maker = markdown(
    { description: "Makes files", model: "sonnet", tools: "Read, WebFetch, Bash(touch:*)" },
    "You make files.",
  );
  const plugin = makePlugin(world.scratch, { name: "p", hooks }, { "agents/maker.md": maker });
  const editor = await world.connect({ args: ["--bypass", "--plugin-dir", plugin.root] });
  await editor.open("new", { _meta: { cortex: { disallowedTools: ["bash(touch disallowed)"] } } });
  await editor.prompt();

  const [parent, first, second, third] = model.requests;
  expect(JSON.stringify(parent.tools)).toContain("maker: Makes files");
  expect([first.system, first.body.model]).toEqual([expect.stringContaining("You make files."), "scripted"]);
  expect(first.tools.map(({ name }) => name).sort()).toEqual(["bash", "read", "web_fetch"]);
  expect(second.messages.slice(-4).map(({ text }) => text)).toEqual(
    ["the agent maker", "administrator's policy", "--disallowed-tools", "A hook blocked"].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect(commands.filter((command) => workspace.has(command.split(" ")[1]))).toEqual(["touch made"]);
  expect(third.messages.at(-1).text).toContain("Check them");
  expect(model.results).toEqual(["Made and checked."]);
});
