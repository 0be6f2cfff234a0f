// Preloaded through NODE_OPTIONS. It sends reads of the administrator's file to a test's own, from outside the product.
const fs = require("node:fs");

for (const name of ["statSync", "lstatSync", "readFileSync"]) {
  const original = fs[name];
  fs[name] = (path, ...rest) =>
    original(
      /^\/(etc|Library).*\/managed-settings\.json$/.test(path) ? `${process.env.HOME}/../managed.json` : path,
      ...rest,
    );
}
