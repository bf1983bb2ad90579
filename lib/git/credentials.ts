import { secretOf } from "#config/load.ts";
import type { Services } from "#core/services.ts";
import { expandPath, type Repo } from "./repos.ts";

async function tokenFor({ config }: Services, repo: Repo): Promise<string | undefined> {
  if (repo.tokenEnv) return secretOf(config.current, repo.tokenEnv);
  const onGitHub = URL.parse(repo.url)?.origin === "https://github.com";
  return onGitHub && config.current.variables.GITHUB_TOKEN ? secretOf(config.current, "GITHUB_TOKEN") : undefined;
}

/** The environment in which the server's git can reach a repo. A credential is never in an argument or a file. */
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
