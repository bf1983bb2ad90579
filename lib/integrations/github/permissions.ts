// Works out what a credential or a person may do in a repo, without writing anything.
import { unless } from "#features/forges/adapter.ts";
import type { Permission } from "#machine/git/forge-data.ts";
import type { Site } from "./address.ts";
import type { GitHub } from "./client.ts";
import { appClient } from "./tokens.ts";

/** The App's permissions by their API names, with the names that GitHub's settings page uses. */
const WRITES = { contents: "Contents", issues: "Issues", pull_requests: "Pull requests" };
const READS = { actions: "Actions", checks: "Checks", statuses: "Commit statuses" };

const NO_WORKFLOWS = "It may not push changes to .github/workflows.";

interface Permissions {
  /** What runs need and the credential does not have. */
  missing: string[];
  /** A limit that an admin may have chosen, or what could not be checked. */
  note?: string;
}

async function ofApp(site: Site, { at }: GitHub): Promise<Permissions> {
  const { data } = await (await appClient(site)).rest.apps.getRepoInstallation({ ...at });
  const held: Record<string, string | undefined> = data.permissions;
  const missing = [
    ...Object.entries(WRITES).flatMap(([key, name]) => (held[key] === "write" ? [] : `write access to ${name}`)),
    ...Object.entries(READS).flatMap(([key, name]) => (held[key] ? [] : `read access to ${name}`)),
  ];
  return { missing, note: held.workflows ? undefined : NO_WORKFLOWS };
}

export async function inspectCredential(site: Site, github: GitHub, credential?: string): Promise<Permissions> {
  const { data, headers } = await github.rest.repos.get({ ...github.at });
  if (credential === "GITHUB_APP_PRIVATE_KEY") return ofApp(site, github);

  // These permissions are those of the token's owner. The token itself may have fewer.
  const missing = data.permissions?.push === false ? ["an owner who may push to the repo"] : [];
  const scopes = headers["x-oauth-scopes"]?.split(/,\s*/);
  if (!scopes)
    return {
      missing,
      note: "GitHub does not list a fine-grained token's permissions, so they were not checked.",
    };
  if (!scopes.includes("repo") && (data.private || !scopes.includes("public_repo"))) missing.push("the repo scope");
  return { missing, note: scopes.includes("workflow") ? undefined : NO_WORKFLOWS };
}

export async function readPermission(
  { rest, at }: GitHub,
  { id, login }: { id: string; login?: string },
): Promise<Permission> {
  const username = login ?? (await unless(["not_found"], rest.users.getById({ account_id: Number(id) })))?.data.login;
  const found =
    username && (await unless(["not_found"], rest.repos.getCollaboratorPermissionLevel({ ...at, username })));
  if (!found || String(found.data.user?.id) !== id) return "none";
  const { permission } = found.data;
  return permission === "admin" || permission === "write" ? "write" : permission === "read" ? "read" : "none";
}
