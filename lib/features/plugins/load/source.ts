import { existsSync } from "node:fs";
import { mkdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { AppError } from "#core/errors.ts";
import { isUnder } from "#core/paths.ts";
import type { Services } from "#core/services.ts";
import { isLocal } from "#machine/git/address.ts";
import { credentialsFor } from "#machine/git/credentials.ts";
import { git } from "#machine/git/git.ts";
import { expandPath } from "#machine/git/repos.ts";
import type { PluginConfig } from "#platform/config/blocks/plugins.ts";
import { buildOnce } from "./folder.ts";

/** Checks out a plugin's commit and returns the folder. A commit never changes, so it is fetched only once. */
async function checkOut(
  services: Services,
  { git: address = "", commit = "", tokenEnv, sshKeyFile }: PluginConfig,
): Promise<string> {
  const url = isLocal(address) ? expandPath(services.config.current.folder, address) : address;
  const folder = await buildOnce(join(services.env.home, "plugins/git", commit), async (draft) => {
    const env = await credentialsFor(services, { name: url, url, tokenEnv, sshKeyFile });
    await git(draft, ["init", "--quiet", "--bare", "--template=", "repo"]);
    await mkdir(join(draft, "tree"));
    const repo = join(draft, "repo");
    await git(repo, ["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, commit], { env });
    // Ignore this machine's git config, so that the plugin's .gitattributes cannot run a filter.
    const plain = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1" };
    await git(repo, ["--work-tree=../tree", "read-tree", "--reset", "-u", commit], { env: plain });
  });
  return realpath(join(folder, "tree"));
}

/** Returns the local folder for an entry of `plugins`, fetching it first if it is in a git repo. */
export async function resolvePluginFolder(services: Services, entry: PluginConfig): Promise<string> {
  const { config, env } = services;
  const tree = entry.git ? await checkOut(services, entry) : undefined;
  const path = tree ? join(tree, entry.path ?? "") : expandPath(config.current.folder, entry.path ?? "");
  if (!existsSync(path) || !(await stat(path)).isDirectory())
    throw new AppError("setup", `there is no folder ${tree ? `${entry.path} in that commit` : path}`);

  const folder = await realpath(path);
  if (tree && !isUnder(tree, folder)) throw new AppError("setup", `${entry.path} leads out of its repo`);
  for (const privatePath of [env.home, env.configFile].filter(existsSync)) {
    if (isUnder(folder, await realpath(privatePath)))
      throw new AppError(
        "setup",
        `it holds ${privatePath}, which sandboxes must not see. Give the plugin a folder of its own`,
      );
  }
  return folder;
}
