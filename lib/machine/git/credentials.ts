import type { Services } from "#core/services.ts";
import { shellQuote } from "#core/shell-quote.ts";
import type { EgressRoute } from "#machine/egress/policy.ts";
import { proxyVariablesFor } from "#machine/egress/upstream.ts";
import { requireSecret } from "#platform/config/load.ts";
import { expandPath, type Repo } from "./repos.ts";

/**
 * Returns the variables that let the server's git reach a repo, so that no credential goes in an argument or a file.
 */
export async function credentialsFor(services: Services, repo: Repo): Promise<Record<string, string>> {
  if (repo.anonymousEnv) return repo.anonymousEnv;
  if (repo.sshKeyFile) {
    return {
      SWITCHBOARD_SSH_KEY: expandPath(services.config.current.folder, repo.sshKeyFile),
      GIT_SSH_COMMAND:
        'ssh -i "$SWITCHBOARD_SSH_KEY" -o IdentitiesOnly=yes -o BatchMode=yes -o StrictHostKeyChecking=accept-new',
    };
  }
  const token = repo.tokenEnv
    ? requireSecret(services.config.current, repo.tokenEnv)
    : await services.forges.of(repo)?.gitToken(repo);
  const url = URL.parse(repo.url);
  if (!url) return {};
  const proxy = proxyVariablesFor(services.config.current.variables, url);
  if (!token) return proxy;
  const login = Buffer.from(`${decodeURIComponent(url.username) || "x-access-token"}:${token}`).toString("base64");
  return {
    ...proxy,
    GIT_CONFIG_COUNT: "1",
    GIT_CONFIG_KEY_0: `http.${url.origin}/.extraHeader`,
    GIT_CONFIG_VALUE_0: `Authorization: Basic ${login}`,
  };
}

/**
 * Returns the variables with which git fetches from an address that a repo's file named. It uses none of this machine's
 * logins, follows no redirect, and connects only to the addresses that were checked.
 */
export function anonymousEnv({ config }: Services, url: URL, route?: EgressRoute): Record<string, string> {
  const addresses = route?.addresses.map(({ address, family }) => (family === 6 ? `[${address}]` : address)) ?? [];
  const pinned = route && !route.upstream ? `${route.host}:${route.port}:${addresses.join(",")}` : "";
  const settings = {
    "credential.helper": "",
    "http.extraHeader": "",
    "http.followRedirects": "false",
    "http.curloptResolve": pinned,
  };
  return {
    ...proxyVariablesFor(config.current.variables, url),
    HOME: "/nonexistent",
    GIT_CONFIG_GLOBAL: "/dev/null",
    GIT_ASKPASS: "false",
    GIT_ALLOW_PROTOCOL: "http:https",
    GIT_CONFIG_COUNT: "0",
    GIT_CONFIG_PARAMETERS: Object.entries(settings)
      .map((setting) => shellQuote(setting.join("=")))
      .join(" "),
  };
}
