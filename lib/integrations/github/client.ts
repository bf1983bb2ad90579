import type { Octokit } from "octokit";
import { AppError } from "#core/errors.ts";
import type { Config } from "#platform/config/load.ts";
import { type Address, addressOf, apiUrl, type Remote } from "./address.ts";
import { credentialVariable, forgetToken, getGitHubToken } from "./tokens.ts";

/** GitHub's API for one repo. It throws `AppError`s. */
export interface GitHub extends Pick<Octokit, "rest" | "paginate"> {
  /** The repo's owner and name, to spread into each request. */
  at: Address;
}

export const PAGE = { per_page: 100 };

/** Whether the repo is on GitHub, and there is a credential for it. */
export function isConnected(config: Config, remote: Remote): boolean {
  return !!credentialVariable(config, remote) && !!addressOf(config, remote);
}

export async function connect(config: Config, remote: Remote, signal?: AbortSignal): Promise<GitHub> {
  const at = addressOf(config, remote);
  if (!at) throw new AppError("invalid", `The repo ${remote.name} is not on GitHub.`);
  const credential = credentialVariable(config, remote);
  if (!credential) throw new AppError("setup", "Set GITHUB_APP_ID with GITHUB_APP_PRIVATE_KEY, or GITHUB_TOKEN.");
  const [{ withToken }, token] = await Promise.all([import("./octokit.ts"), getGitHubToken(config, credential, at)]);
  const onRejected = (): void => forgetToken(config, at);
  const { rest, paginate } = withToken({ baseUrl: apiUrl(config), credential, signal, onRejected }, token);
  return { at, rest, paginate };
}
