import { z } from "zod";
import { apiBlock, groupsBlock, signInBlock } from "./blocks/access.ts";
import { agentsBlock, profilesBlock } from "./blocks/agents.ts";
import { budgetsBlock } from "./blocks/budgets.ts";
import { egressBlock } from "./blocks/egress.ts";
import { forgesBlock, githubBlock } from "./blocks/forges.ts";
import { gitBlock } from "./blocks/git.ts";
import { opencodeBlock, piBlock } from "./blocks/harnesses.ts";
import { limitsBlock } from "./blocks/limits.ts";
import { memoryBlock } from "./blocks/memory.ts";
import { permissionBlock } from "./blocks/permission.ts";
import { pluginsBlock } from "./blocks/plugins.ts";
import { providersBlock } from "./blocks/providers.ts";
import { reposBlock } from "./blocks/repos.ts";
import { retentionBlock } from "./blocks/retention.ts";
import { sandboxBlock } from "./blocks/sandbox.ts";
import { defaultsBlock, harnessBlock, ownersBlock } from "./blocks/scopes.ts";
import { searchBlock } from "./blocks/search.ts";
import { triggersBlock } from "./blocks/triggers.ts";

export const configSchema = z.strictObject({
  extends: z.literal("builtin").optional().describe("Start from the built-in agents, which is also the default"),
  defaults: defaultsBlock,
  providers: providersBlock,
  profiles: profilesBlock,
  agents: agentsBlock,
  harness: harnessBlock,
  channels: ownersBlock.describe("Each channel's settings, by its name or id. They override defaults"),
  users: ownersBlock.describe("Each person's settings, by name. They override a channel's"),
  groups: groupsBlock,
  repos: reposBlock,
  opencode: opencodeBlock,
  pi: piBlock,
  limits: limitsBlock,
  budgets: budgetsBlock,
  permission: permissionBlock,
  egress: egressBlock,
  search: searchBlock,
  sandbox: sandboxBlock,
  git: gitBlock,
  forges: forgesBlock,
  github: githubBlock,
  triggers: triggersBlock,
  memory: memoryBlock,
  plugins: pluginsBlock,
  retention: retentionBlock,
  signIn: signInBlock,
  api: apiBlock,
});

export type ConfigFile = z.output<typeof configSchema>;
