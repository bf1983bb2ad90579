/** A thread that began on GitHub has an id that says where. The repo's id keeps two repos' numbers apart. */
export function threadOn(kind: "issue" | "pull", number: number, repoId: number): string {
  return `gh-${kind}-${number}-${repoId}`;
}

/** The pull request that a thread began on, if it did. */
export function pullOfThread(threadId: string): number | undefined {
  return Number(/^gh-pull-(\d+)-\d+/.exec(threadId)?.[1]) || undefined;
}
