import { z } from "zod";
import { agentsBlock, profilesBlock } from "./blocks/agents.ts";
import { opencodeBlock, piBlock } from "./blocks/harnesses.ts";
import { limitsBlock } from "./blocks/limits.ts";
import { providersBlock } from "./blocks/providers.ts";
import { reposBlock } from "./blocks/repos.ts";
import { defaultsBlock, harnessBlock, ownersBlock } from "./blocks/scopes.ts";

export const configSchema = z.strictObject({
  extends: z.literal("builtin").optional(),
  defaults: defaultsBlock,
  providers: providersBlock,
  profiles: profilesBlock,
  agents: agentsBlock,
  harness: harnessBlock,
  channels: ownersBlock,
  users: ownersBlock,
  repos: reposBlock,
  opencode: opencodeBlock,
  pi: piBlock,
  limits: limitsBlock,
});

export type ConfigFile = z.output<typeof configSchema>;
