// What earlier parts of a shell command establish about a git repo. The gate never inspects the repo itself.

export interface RepoFacts {
  /** The current branch. */
  branch?: string;
  /** True if there is a new annotated tag, which `--follow-tags` would push. */
  tagged?: boolean;
  /** The URL or path of each known remote. */
  [remote: `remote ${string}`]: string | undefined;
}

export interface Repository {
  folder: string;
  facts: RepoFacts;
}

interface Memory {
  repository?: Repository;
}

const MAX_FACTS = 16;

export const factsAt = ({ repository }: Memory, folder: string): RepoFacts =>
  repository?.folder === folder ? repository.facts : {};

/**
 * Stores facts about the repo in a folder. Facts about any other folder are dropped, because both may be in one repo.
 */
export function rememberFacts(memory: Memory, { folder, facts }: Repository): void {
  const known = factsAt(memory, folder);
  memory.repository = { folder, facts: { ...(Object.keys(known).length < MAX_FACTS && known), ...facts } };
}
