import { WORKSPACE } from "#core/constants.ts";
import { AppError } from "#core/errors.ts";
import { absolutePath } from "#engine/tools/paths.ts";
import type { Cloud } from "#platform/config/blocks/providers.ts";
import { PROVIDER_DEFAULTS } from "#platform/config/builtin-providers.ts";
import { type Config, requireSecret } from "#platform/config/load.ts";
import { headerVariables, type Lookup } from "#platform/config/variables.ts";

const RESERVED_VARIABLE = /^(SWITCHBOARD_|SLACK_(BOT|APP|SIGNING)_|GITHUB_(TOKEN$|APP_|WEBHOOK_)|DATABASE_URL$)/;

const CLOUD_SECRETS: Record<Cloud, string[]> = {
  aws: ["AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"],
  azure: ["AZURE_CLIENT_SECRET"],
  google: [],
};

function isReserved({ providers, repos, forges, plugins, signIn }: Config, variable: string): boolean {
  const named = [
    ...[...PROVIDER_DEFAULTS.values(), ...Object.values(providers)].map(({ apiKeyEnv }) => apiKeyEnv),
    ...Object.values(providers).flatMap(({ headers }) => headerVariables(headers)),
    ...Object.values(providers).flatMap(({ auth }) => (auth ? CLOUD_SECRETS[auth] : [])),
    ...Object.values(repos).flatMap(({ tokenEnv, setupEnv }) => [tokenEnv, ...(setupEnv ?? [])]),
    ...Object.values(forges).flatMap(({ tokenEnv, webhookSecretEnv }) => [tokenEnv, webhookSecretEnv]),
    ...plugins.map(({ tokenEnv }) => tokenEnv),
    ...[signIn.github, signIn.slack, signIn.oidc].map((client) => client?.clientSecretEnv),
  ];
  return RESERVED_VARIABLE.test(variable) || named.includes(variable);
}

/**
 * Looks up variables for a remote MCP server. A plugin chooses where its requests go, so it gets only the variables
 * that it is granted, and never a credential meant for something else.
 */
export function remoteServerLookup(config: Config, granted: readonly string[]): Lookup {
  return (variable, fallback) => {
    // Use the default only if the variable is unset. Otherwise a token could go to the default URL by mistake.
    if (fallback !== undefined && !config.variables[variable]) return fallback;
    if (isReserved(config, variable))
      throw new AppError("setup", `it asks for ${variable}, which is Switchboard's own. Give it a variable of its own`);
    if (!granted.includes(variable))
      throw new AppError(
        "setup",
        `it asks for ${variable}. If you trust it with that, add \`mcpEnv: [${variable}]\` to its entry in config.yaml`,
      );
    return requireSecret(config, variable);
  };
}

export function sandboxLookup(mount: string): Lookup {
  const known = new Map(
    Object.entries({ CLAUDE_PLUGIN_ROOT: mount, CLAUDE_PROJECT_DIR: WORKSPACE, HOME: absolutePath("~") }),
  );
  return (variable, fallback) => {
    const value = known.get(variable) ?? fallback;
    if (value !== undefined) return value;
    throw new AppError(
      "setup",
      `it asks for ${variable}, but it would run in the sandbox, which is given no variable of this machine. Serve it over HTTP, or leave mcp out with \`only\``,
    );
  };
}
