// What earlier commands of the same line make certain about a git repo. The gate never looks at the repo itself.

export interface RepoFacts {
  /** The one that is checked out. */
  branch?: string;
  /** It has a new annotated tag, which `--follow-tags` would push. */
  tagged?: boolean;
  /** Where each of these remotes leads. */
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

/** Two folders may be in one repo, so what is learnt in one replaces all that was known of another. */
export function learn(memory: Memory, { folder, facts }: Repository): void {
  const known = factsAt(memory, folder);
  memory.repository = { folder, facts: { ...(Object.keys(known).length < MAX_FACTS && known), ...facts } };
}
