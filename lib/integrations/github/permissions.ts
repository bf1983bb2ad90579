// Works out what a repo's credential may do, without writing anything.
import type { Config } from "#platform/config/load.ts";
import type { GitHub } from "./client.ts";
import { appClient } from "./tokens.ts";

/** The App's permissions by their API names, with the names that GitHub's settings page uses. */
const WRITES = { contents: "Contents", issues: "Issues", pull_requests: "Pull requests" };
const READS = { actions: "Actions", checks: "Checks", statuses: "Commit statuses" };

const NO_WORKFLOWS = "It may not push changes to .github/workflows.";

export interface Permissions {
  fullName: string;
  /** What runs need and the credential does not have. */
  missing: string[];
  /** A limit that an admin may have chosen, or what could not be checked. */
  note?: string;
}

async function ofApp(config: Config, { at }: GitHub): Promise<Omit<Permissions, "fullName">> {
  const { data } = await (await appClient(config)).rest.apps.getRepoInstallation({ ...at });
  const held: Record<string, string | undefined> = data.permissions;
  const missing = [
    ...Object.entries(WRITES).flatMap(([key, name]) => (held[key] === "write" ? [] : `write access to ${name}`)),
    ...Object.entries(READS).flatMap(([key, name]) => (held[key] ? [] : `read access to ${name}`)),
  ];
  return { missing, note: held.workflows ? undefined : NO_WORKFLOWS };
}

export async function readPermissions(config: Config, github: GitHub, credential: string): Promise<Permissions> {
  const { data, headers } = await github.rest.repos.get({ ...github.at });
  const fullName = data.full_name;
  if (credential === "GITHUB_APP_PRIVATE_KEY") return { fullName, ...(await ofApp(config, github)) };

  // These permissions are those of the token's owner. The token itself may have fewer.
  const missing = data.permissions?.push === false ? ["an owner who may push to the repo"] : [];
  const scopes = headers["x-oauth-scopes"]?.split(/,\s*/);
  if (!scopes)
    return {
      fullName,
      missing,
      note: "GitHub does not list a fine-grained token's permissions, so they were not checked.",
    };
  if (!scopes.includes("repo") && (data.private || !scopes.includes("public_repo"))) missing.push("the repo scope");
  return { fullName, missing, note: scopes.includes("workflow") ? undefined : NO_WORKFLOWS };
}
