import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import { connect as dial } from "node:net";
import { expect, test } from "@jest/globals";
import { generate } from "selfsigned";
import { afterThisTest, setUp } from "../support/cortex.ts";
import { ScriptedModel } from "../support/model.ts";

test.each([
  ["goes through HTTPS_PROXY", (address) => ({ HTTPS_PROXY: `http://${address}` }), true],
  ["goes through a proxy given as host:port", (address) => ({ https_proxy: address }), true],
  [
    "goes direct to a host in NO_PROXY",
    (address) => ({ HTTPS_PROXY: `http://${address}`, NO_PROXY: "127.0.0.1" }),
    false,
  ],
])("an HTTPS request %s", async (_, variables, tunnelled) => {
  const extensions = [{ name: "subjectAltName", altNames: [{ type: 7, ip: "127.0.0.1" }] }];
  const { cert, private: key } = await generate([{ name: "commonName", value: "model" }], {
    keyType: "ec",
    algorithm: "sha256",
    extensions,
  });
  const model = await new ScriptedModel().start((handler) => https.createServer({ cert, key }, handler), "https");
  const { host, port } = new URL(model.url);
  const tunnels = new Set();
  const proxy = http.createServer().on("connect", (request, socket) => {
    tunnels.add(request.url);
    socket.write("HTTP/1.1 200 Connection established\r\n\r\n");
    const upstream = dial(port, "127.0.0.1").on("error", () => socket.destroy());
    socket
      .on("error", () => upstream.destroy())
      .pipe(upstream)
      .pipe(socket);
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  afterThisTest(() => [model.stop(), proxy.close()]);

  const { connect, user } = await setUp();
  user.write("ca.pem", cert);
  const env = {
    OPENAI_BASE_URL: model.url,
    NODE_EXTRA_CA_CERTS: user.path("ca.pem"),
    ...variables(`127.0.0.1:${proxy.address().port}`),
  };
  const editor = await connect({ env });
  await editor.open();
  await editor.prompt();
  expect([editor.text(), [...tunnels]]).toEqual(["Done.", tunnelled ? [host] : []]);
});
