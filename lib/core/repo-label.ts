/** Returns a repo's display name. A repo given as a path is shown as its folder name. */
export function repoLabel(repo: string): string {
  return repo.startsWith("/") ? repo.slice(repo.lastIndexOf("/") + 1) : repo;
}
