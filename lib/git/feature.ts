import { messageOf } from "#core/errors.ts";
import { type Check, feature } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { testAccess } from "./access.ts";
import { addRepo } from "./commands/add.ts";
import { showRepos } from "./commands/list.ts";
import { removeRepo } from "./commands/remove.ts";
import { listRepos, type Repo } from "./repos.ts";

async function checkRepo(services: Services, repo: Repo): Promise<Check> {
  const name = `repo ${repo.name}`;
  return testAccess(services, repo).then(
    () => ({ name, ok: true, detail: "The server can read it." }),
    (error) => ({ name, ok: false, detail: messageOf(error), cure: "Check its url, and its tokenEnv or sshKeyFile." }),
  );
}

export const git = feature({
  commands: [addRepo, showRepos, removeRepo],
  checks: async (services) => Promise.all((await listRepos(services)).map((repo) => checkRepo(services, repo))),
});
