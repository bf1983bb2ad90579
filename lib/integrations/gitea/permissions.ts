import type { User } from "gitea-js";
import { AppError, isAppError } from "#core/errors.ts";
import { unless } from "#features/forges/adapter.ts";
import type { Permission } from "#machine/git/forge-data.ts";
import type { Gitea } from "./client.ts";

const WRITERS = ["write", "admin", "owner"];

/**
 * Only a repo's admin may ask what another person may do. Anyone may list who can be assigned, which is those who may
 * write, unless a team that only reads the code has access: Gitea lists its members too.
 */
async function areAssigneesWriters({ api, at }: Gitea): Promise<boolean> {
  // A repo that a person owns has no teams, and Gitea refuses to list them.
  const teams = (await unless(["invalid"], api.repos.repoListTeams(...at)))?.data ?? [];
  return teams.every(({ permission = "", units_map }) => WRITERS.includes(units_map?.["repo.code"] ?? permission));
}

export async function readPermission(
  gitea: Gitea,
  { id, login = "" }: { id: string; login?: string },
): Promise<Permission> {
  const { api, at } = gitea;
  const { data: repo } = await api.repos.repoGet(...at);
  if (repo.permissions?.admin) {
    const { data } =
      (await unless(["not_found"], api.repos.repoGetRepoPermissions(...at, encodeURIComponent(login)))) ?? {};
    if (String(data?.user?.id) !== id) return "none";
    return WRITERS.includes(data?.permission ?? "") ? "write" : data?.permission === "read" ? "read" : "none";
  }
  const isListed = ({ data }: { data: User[] }): boolean => data.some((user) => String(user.id) === id);
  if (!isListed(await api.repos.repoGetAssignees(...at)))
    return isListed(await api.repos.repoGetReviewers(...at)) ? "read" : "none";
  if (await areAssigneesWriters(gitea)) return "write";
  throw new AppError(
    "forbidden",
    `Gitea does not say whether ${login} may write to ${at.join("/")}. Make the bot's account an admin of that repo.`,
  );
}

/** Gitea does not list a token's scopes. It checks them before a request's body, so an empty one shows them and creates nothing. */
async function hasScope(emptyRequest: Promise<unknown>): Promise<boolean> {
  return emptyRequest.then(
    () => true,
    (error) =>
      isAppError(error) && ["invalid", "not_found", "forbidden"].includes(error.code)
        ? error.code !== "forbidden"
        : Promise.reject(error),
  );
}

export async function inspectCredential(gitea: Gitea): Promise<{ missing: string[] }> {
  const { api, at } = gitea;
  const { permissions } = (await api.repos.repoGet(...at)).data;
  if (!permissions?.push) return { missing: ["an account that may write to the repo"] };
  const held = {
    "the scope write:repository": await hasScope(api.repos.repoCreatePullRequest(...at, {})),
    "the scope write:issue": await hasScope(api.repos.issueCreateIssue(...at, { title: "" })),
    "admin rights on the repo, which it needs to tell who may write there":
      permissions.admin || (await areAssigneesWriters(gitea)),
  };
  return { missing: Object.entries(held).flatMap(([name, isHeld]) => (isHeld ? [] : name)) };
}
