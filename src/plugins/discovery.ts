/** Goes through every source of extensions, the strongest first. */
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { realPath } from "../permissions/paths.ts";
import type { Origin } from "../permissions/restrictions.ts";
import { cortexHome } from "../settings/home.ts";
import type { Managed } from "../settings/managed.ts";
import { readJsonFile } from "../settings/settings-file.ts";
import { isTrusted } from "../settings/trust.ts";
import { Collection } from "./collection.ts";
import { SORTS } from "./definitions.ts";
import type { ExtensionOptions, Extensions } from "./extensions.ts";
import { hooksIn } from "./hook-files.ts";
import { foldersIn, installedPlugins } from "./installed.ts";
import { type Layer, readLayer, readProfile } from "./layers.ts";
import { folderOf, parseSource } from "./sources.ts";

const PROJECT_SETTINGS = [".cortex/settings.local.json", ".cortex/settings.json"];
const PROJECT_PLUGINS = [".cortex/plugins", ".claude/plugins"];

/**
 * A settings file that cannot be read fails, as does what the command line names, since going on could be less safe.
 * Anything else that is broken costs only itself, with a notice.
 */
export async function discover(
  cwd: string,
  options: ExtensionOptions,
  managed: Managed | undefined,
): Promise<Extensions> {
  const collection = new Collection(managed);
  const { found } = collection;
  const { notices } = found;
  const [home, claude] = [cortexHome(), join(homedir(), ".claude")];
  if (managed?.ui.showManagedBanner) notices.push(managed.ui.bannerText || "Your administrator manages cortex.");

  // In the user's own folder, the project's places are the user's.
  const isProject = realPath(cwd) !== realPath(homedir());
  const inProject = (names: string[]): string[] =>
    names.map((name) => join(cwd, name)).filter((path) => isProject && existsSync(path));
  const trusted = await isTrusted(cwd);
  const [ignored] = trusted ? [] : inProject([...PROJECT_SETTINGS, ...PROJECT_PLUGINS]);
  if (ignored)
    notices.push(`${ignored} is ignored until you trust this folder. If you do, send /trust or run: cortex trust`);

  const profileName = options.profile ?? managed?.defaults.profileName;
  const profile = profileName ? await readProfile(profileName, notices) : undefined;
  const layers: [Layer, Origin, string][] = profile ? [[profile, "profile", join(home, "profiles")]] : [];
  for (const path of trusted ? inProject(PROJECT_SETTINGS) : [])
    layers.push([await readLayer(path, notices), "project", cwd]);
  found.model = layers.find(([{ model }]) => model)?.[0].model;
  layers.push([await readLayer(join(home, "settings.json"), notices), "user", home]);
  found.rules = layers.flatMap(([{ rules }]) => rules);
  found.servers = [...(profile?.servers ?? [])];
  const hooksOf = async (path: string, at: string[]): Promise<void> =>
    void found.hooks.push(...hooksIn(await readJsonFile(path), path, at, notices));
  found.hooks = layers.flatMap(([{ hooks }]) => hooks);
  await hooksOf(join(home, "hooks.json"), []);
  await collection.tolerating(() => hooksOf(join(claude, "settings.json"), ["hooks"]));

  for (const sort of SORTS) {
    const folders = [".cortex", ".claude", ...(sort === "skills" ? [".agents", ".snowflake/cortex"] : [])];
    const untrusted = trusted ? undefined : realPath(cwd);
    await collection.addDefinitions(sort, inProject(folders.map((name) => `${name}/${sort}`)), {
      origin: "project",
      untrusted,
    });
    await collection.addDefinitions(sort, [join(home, sort), join(claude, sort)], { origin: "user" });
    for (const source of sort === "agents" ? [] : (profile?.[sort] ?? [])) {
      await collection.tolerating(async () => {
        const folder = await folderOf(parseSource(source, join(home, "profiles")));
        await collection.addDefinitions(sort, [existsSync(join(folder, sort)) ? join(folder, sort) : folder], {
          origin: "profile",
        });
      });
    }
  }

  for (const source of options.pluginDir ?? [])
    await collection.addPlugin(parseSource(source, process.cwd(), await isTrusted(process.cwd())), "user");
  const plugins = [
    ...layers.flatMap(([{ plugins }, origin, base]) => plugins.map((source) => ({ source, base, origin }))),
    ...(await installedPlugins()).flatMap(({ folder, origin, active }) =>
      active ? { source: folder, base: home, origin } : [],
    ),
    ...(trusted ? inProject(PROJECT_PLUGINS) : [])
      .flatMap(foldersIn)
      .map((source) => ({ source, base: cwd, origin: "project" as const })),
  ];
  for (const { source, base, origin } of plugins)
    await collection.tolerating(() => collection.addPlugin(parseSource(source, base), origin));
  return found;
}
