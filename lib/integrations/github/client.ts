import type { Octokit } from "octokit";
import { AppError } from "#core/errors.ts";
import { type Address, addressOf, apiUrl, type Remote, type Site } from "./address.ts";
import { credentialVariable, forgetToken, getGitHubToken } from "./tokens.ts";

/** GitHub's API for one repo. It throws `AppError`s. */
export interface GitHub extends Pick<Octokit, "rest" | "paginate" | "graphql"> {
  /** The repo's owner and name, to spread into each request. */
  at: Address;
}

export const PAGE = { per_page: 100 };

export async function connect(site: Site, remote: Remote, signal?: AbortSignal): Promise<GitHub> {
  const at = addressOf(site, remote);
  if (!at) throw new AppError("invalid", `The repo ${remote.name} is not on GitHub.`);
  const credential = credentialVariable(site, remote);
  if (!credential) throw new AppError("setup", "Set GITHUB_APP_ID with GITHUB_APP_PRIVATE_KEY, or GITHUB_TOKEN.");
  const [{ withToken }, token] = await Promise.all([import("./octokit.ts"), getGitHubToken(site, credential, at)]);
  const onRejected = (): void => forgetToken(site, at);
  const { rest, paginate, graphql } = withToken({ baseUrl: apiUrl(site), credential, signal, onRejected }, token);
  return { at, rest, paginate, graphql };
}
