import type { ForgeAdapter } from "#features/forges/adapter.ts";
import { giteaForge } from "#integrations/gitea/forge.ts";
import { githubForge, githubOfVariables } from "#integrations/github/forge.ts";
import { gitlabForge } from "#integrations/gitlab/forge.ts";
import type { Forge } from "#machine/git/forge.ts";
import type { ForgeConfig } from "#platform/config/blocks/forges.ts";
import type { Config } from "#platform/config/load.ts";

const ADAPTERS: Record<ForgeConfig["kind"], ForgeAdapter> = {
  github: githubForge,
  gitlab: gitlabForge,
  gitea: giteaForge,
};

/** An entry of `forges` that is named `github` takes the place of the one that the variables describe. */
export function forgesOfConfig(config: Config): Forge[] {
  const listed = Object.entries(config.forges).map(([name, settings]) =>
    ADAPTERS[settings.kind](config, name, settings),
  );
  return Object.hasOwn(config.forges, "github") ? listed : [...listed, githubOfVariables(config)];
}
