import { z } from "zod";
import type { Context } from "#core/command.ts";
import { getNamedRepo } from "#git/repos.ts";
import { followRepo, repoIdentity } from "./repo-identity.ts";

export const repoField: z.ZodString = z.string().trim().min(1).max(500).describe("A repo's name, or its address");

/** The identity of the repo that a person names. It need not be one that runs can use. */
export async function identityOfNamed(context: Context, word: string | undefined): Promise<string | null> {
  if (word === undefined) return null;
  // Only the local admin's paths are on this machine. Anyone else's is a name, and nothing is read there.
  if (word.startsWith("/")) return context.actor.local ? followRepo(word) : repoIdentity(word);
  if (word.includes(":")) return repoIdentity(word);
  try {
    return await followRepo((await getNamedRepo(context, word)).url);
  } catch (error) {
    if (/^[\w-]+(\.[\w-]+)+\/./.test(word)) return repoIdentity(`https://${word}`);
    throw error;
  }
}
