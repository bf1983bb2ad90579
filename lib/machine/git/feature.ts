import { existsSync } from "node:fs";
import { messageOf } from "#core/errors.ts";
import { type Check, feature } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { testAccess } from "./access.ts";
import { setRepoAccess } from "./commands/access.ts";
import { addRepo } from "./commands/add.ts";
import { allowSecrets } from "./commands/allow-secrets.ts";
import { showRepos } from "./commands/list.ts";
import { removeRepo } from "./commands/remove.ts";
import { mirrorFolder, refreshMirror } from "./mirror.ts";
import { mirrorStoreFor } from "./mirror-store.ts";
import { listRepos, type Repo } from "./repos.ts";

const FETCH_TIMEOUT_MS = 60_000;

async function checkRepo(services: Services, repo: Repo): Promise<Check> {
  const name = `repo ${repo.name}`;
  try {
    await testAccess(services, repo);
  } catch (error) {
    return { name, ok: false, detail: messageOf(error), cure: "Check its url, and its tokenEnv or sshKeyFile." };
  }
  const folder = mirrorFolder(services, repo);
  if (!existsSync(folder)) return { name, ok: true, detail: "The server can read it." };
  const signal = AbortSignal.timeout(FETCH_TIMEOUT_MS);
  try {
    await mirrorStoreFor(folder).repair();
    await refreshMirror(services, repo, signal);
    return { name, ok: true, detail: "The server can read it, and its mirror is up to date." };
  } catch (error) {
    return signal.aborted
      ? { name, ok: false, detail: "Its mirror could not be updated within a minute.", cure: "Check the repo's host." }
      : { name, ok: false, detail: messageOf(error), cure: `Runs on it will fail. Check the repo, and ${folder}.` };
  }
}

export const git = feature({
  commands: [addRepo, showRepos, setRepoAccess, removeRepo, allowSecrets],
  checks: async (services) =>
    Promise.all(
      (await listRepos(services)).map(async (repo) => ({ ...(await checkRepo(services, repo)), repo: repo.name })),
    ),
});
