import { chmodSync } from "node:fs";

/** A value for `BROWSER`: a user who agrees to everything at once. */
export function agreeableBrowser(folder) {
  folder.write("browser", `#!/bin/sh\nexec "${process.execPath}" --liftoff-only -e 'fetch(process.argv[1])' "$1"\n`);
  chmodSync(folder.path("browser"), 0o755);
  return folder.path("browser");
}
