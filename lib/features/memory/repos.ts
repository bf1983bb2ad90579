import { z } from "zod";
import type { Actor, Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { repoIdentity, resolveRepoIdentity } from "#machine/git/repo-identity.ts";
import { getNamedRepo } from "#machine/git/repos.ts";
import { hiddenIdentities, outsideRepos } from "#platform/access/repo-rights.ts";

export const repoField: z.ZodString = z.string().trim().min(1).max(500).describe("A repo's name, or its address");

/** Returns a filter that excludes memories and hand-offs in repos that the actor may not read. */
export function inReadableRepos(actor: Actor): ReturnType<typeof outsideRepos> {
  return outsideRepos(hiddenIdentities(actor));
}

/** Returns the identity of the repo that a user names. The repo does not have to be available to runs. */
export async function identityOfNamedRepo(context: Context, nameOrUrl: string | undefined): Promise<string | null> {
  if (nameOrUrl === undefined) return null;
  const identity = await lookUpIdentity(context, nameOrUrl);
  if (hiddenIdentities(context.actor).includes(identity))
    throw new AppError("forbidden", "You do not have access to the repo at this address. Ask an admin.");
  return identity;
}

async function lookUpIdentity(context: Context, nameOrUrl: string): Promise<string> {
  // Only the local admin's paths are on this machine. Anyone else's path is treated as a name and is never read.
  if (nameOrUrl.startsWith("/")) return context.actor.local ? resolveRepoIdentity(nameOrUrl) : repoIdentity(nameOrUrl);
  if (nameOrUrl.includes(":")) return repoIdentity(nameOrUrl);
  try {
    return await resolveRepoIdentity((await getNamedRepo(context, nameOrUrl)).url);
  } catch (error) {
    if (/^[\w-]+(\.[\w-]+)+\/./.test(nameOrUrl)) return repoIdentity(`https://${nameOrUrl}`);
    throw error;
  }
}
