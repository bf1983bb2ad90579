import { isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { addressOf, isServedByGitHub } from "#integrations/github/address.ts";
import { credentialVariable, getGitHubToken } from "#integrations/github/tokens.ts";
import { requireSecret } from "#platform/config/load.ts";
import { expandPath, type Repo } from "./repos.ts";

async function tokenFor(services: Services, repo: Repo): Promise<string | undefined> {
  const config = services.config.current;
  if (repo.tokenEnv) return requireSecret(config, repo.tokenEnv);
  const credential = credentialVariable(config);
  const address = credential && isServedByGitHub(config, repo.url) && addressOf(config, repo);
  if (!address) return undefined;
  // A public repo can be read without the App.
  return getGitHubToken(config, credential, address).catch((error) => {
    if (!isAppError(error) || error.code !== "not_found") throw error;
    return undefined;
  });
}

/**
 * Returns the variables that let the server's git reach a repo, so that no credential goes in an argument or a file.
 */
export async function credentialsFor(services: Services, repo: Repo): Promise<Record<string, string>> {
  if (repo.sshKeyFile) {
    return {
      SWITCHBOARD_SSH_KEY: expandPath(services.config.current.folder, repo.sshKeyFile),
      GIT_SSH_COMMAND:
        'ssh -i "$SWITCHBOARD_SSH_KEY" -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=accept-new',
    };
  }
  const token = await tokenFor(services, repo);
  const url = URL.parse(repo.url);
  if (!token || !url) return {};
  const login = Buffer.from(`${decodeURIComponent(url.username) || "x-access-token"}:${token}`).toString("base64");
  return {
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${url.origin}/.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${login}`,
  };
}
