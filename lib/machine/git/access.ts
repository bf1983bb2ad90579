import { AppError, messageOf } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { credentialsFor } from "./credentials.ts";
import { git } from "./git.ts";
import type { Repo } from "./repos.ts";

const TIMEOUT_MS = 20_000;

/** Rejects with git's error message if the server cannot read the repo. */
export async function testAccess(services: Services, repo: Repo): Promise<void> {
  const env = await credentialsFor(services, repo);
  await git(services.env.home, ["ls-remote", "--", repo.url, "HEAD"], { env, timeoutMs: TIMEOUT_MS }).catch((error) => {
    throw new AppError("invalid", `Cannot read the repo ${repo.name}: ${messageOf(error)}`);
  });
}
