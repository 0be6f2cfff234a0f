import { expect, test } from "@jest/globals";
import { setUp } from "../support/cortex.ts";

test("settings.json is read in the forms that people write, and a fault is named with its line", async () => {
  const { connect, home } = await setUp();
  const editor = await connect();
  const modelWith = (content) => {
    home.write("settings.json", content);
    return editor.open().then(
      ({ configOptions }) => configOptions[1].currentValue,
      ({ message }) => message,
    );
  };
  expect(
    await modelWith('\uFEFF{ /* mine */ "model": { "default": " a ", "idleTimeoutMs": "900", }, "theme": 1 }'),
  ).toBe("openai/a");
  expect(await modelWith({ "model.default": "b" })).toBe("openai/b");
  expect(await modelWith({ model: "c", credentials: { store: " File" } })).toBe("openai/c");
  expect(await modelWith("\n")).toBe("auto");
  expect(await modelWith('{\n"model": {\n"idleTimeoutMs": -1 } }')).toContain(
    "settings.json, line 3: model.idleTimeoutMs",
  );
  expect(await modelWith("{\n“model”: 1 }")).toContain("settings.json, line 2: not valid JSON");
  expect(await modelWith('{"model": {"default": "a",\n"default": "b"}}')).toContain('line 2: the key "default" occurs');
});

test.each(["CORTEX_HOME", "SNOWFLAKE_HOME"])("%s moves the home", async (variable) => {
  const { run, user } = await setUp({ env: { [variable]: "~/moved" } });
  await run(["-p", "Hello"]);
  expect(user.has(`moved/${variable === "CORTEX_HOME" ? "" : "cortex/"}conversations`)).toBe(true);
});
