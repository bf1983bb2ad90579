import { OTHER_REPOS } from "./constants.ts";

/** Whether a path is the folder or lies inside it, going by their text alone. */
export function isUnder(folder: string, path: string): boolean {
  return `${path}/`.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}

/** Where a repo other than the main one appears in the sandbox. A repo that is named by its path gets its last part. */
export function otherRepoPath(repo: string): string {
  return `${OTHER_REPOS}/${repo.startsWith("/") ? repo.split("/").at(-1) : repo}`;
}
