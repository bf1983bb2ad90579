import type { Context } from "#core/command.ts";
import { takeLeadingWords } from "#engine/runs/leading-words.ts";
import { repoIdentity } from "#machine/git/repo-identity.ts";
import { listVisibleRepos } from "#machine/git/repos.ts";

/** Returns the repo that a new request should use because it was typed in a checkout of that repo, if there is one. */
export async function detectRepo(
  context: Context,
  input: Record<string, unknown>,
  addresses: readonly string[],
): Promise<string | undefined> {
  const isSettled =
    input.repo ?? input.thread ?? input.continue ?? takeLeadingWords(String(input.text ?? "").trim()).repo;
  if (isSettled) return undefined;
  const repos = await listVisibleRepos(context);
  return addresses.map((address) => repos.find(({ url }) => repoIdentity(url) === repoIdentity(address))).find(Boolean)
    ?.name;
}
