/** The folders whose own settings, hooks and plugins count. Trust is for one real path, and not for what is below it. */
import { realpathSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { unlessMissing } from "../actors/failure.ts";
import { cortexHome } from "./home.ts";
import { checked, readJsonFile } from "./settings-file.ts";
import { listOrOne, onDemand } from "./values.ts";

const TRUST_PATH = join(cortexHome(), "trusted-folders.json");
const schema = onDemand(() => z.object({ folders: listOrOne(z.string()) }));

const real = (folder: string): string => unlessMissing(() => realpathSync.native(folder)) ?? folder;

export async function trustedFolders(): Promise<string[]> {
  return checked(await readJsonFile(TRUST_PATH), schema()).folders;
}

export async function isTrusted(folder: string): Promise<boolean> {
  return (await trustedFolders()).includes(real(folder));
}

export async function setTrust(folder: string, trusted: boolean): Promise<void> {
  const { editJsonFile } = await import("./edit-file.ts");
  return editJsonFile(TRUST_PATH, (file) => {
    const others = checked(file, schema()).folders.filter((path) => path !== real(folder));
    return [
      { at: ["version"], value: 1 },
      { at: ["folders"], value: trusted ? [...others, real(folder)] : others },
    ];
  });
}
