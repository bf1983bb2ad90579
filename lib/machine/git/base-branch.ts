import { AppError, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { didYouMean } from "#core/suggest.ts";
import { HEADS } from "./constants.ts";
import { credentialsFor } from "./credentials.ts";
import { branchNames } from "./mirror.ts";
import { listRefs } from "./remote.ts";
import type { Repo } from "./repos.ts";

const TIMEOUT_MS = 20_000;

/** Returns the branch that a person named as a base, also where they wrote it as `origin/name`. */
export async function findBaseBranch(services: Services, repo: Repo, named: string): Promise<string> {
  const remote = { folder: services.env.home, url: repo.url, env: await credentialsFor(services, repo) };
  const { refs } = await listRefs(remote, [`${HEADS}*`], AbortSignal.timeout(TIMEOUT_MS)).catch((error) => {
    throw new AppError("unavailable", `Cannot read the repo ${repo.name}: ${messageOf(error)}`);
  });
  const branches = branchNames(refs);
  const found = [named, named.replace(/^(origin|refs\/heads)\//, "")].find((name) => branches.includes(name));
  if (found) return found;
  throw new AppError("invalid", `${repo.name} has no branch ${named}${didYouMean(named, branches) || "."}`);
}
