import { posix } from "node:path";
import { LRUCache } from "lru-cache";
import { WORKSPACE } from "#core/constants.ts";
import { messageOf } from "#core/errors.ts";
import { git } from "#machine/git/git.ts";
import type { Mirror } from "#machine/git/mirror.ts";
import { readFiles } from "#machine/git/read-files.ts";
import { readPrompt } from "./load/markdown.ts";
import type { Prompt } from "./plugin.ts";

const FOLDERS = [".claude/skills", ".agents/skills", ".opencode/skills", ".opencode/skill", ".pi/skills"];
const MAX_SKILLS = 100;
const MAX_SKILL_BYTES = 512 * 1024;

export interface RepoSkills {
  skills: Prompt[];
  /** The reasons why some skills were left out. */
  problems: string[];
}

async function find(mirror: Mirror): Promise<RepoSkills> {
  const listing = String(await git(mirror.folder, ["ls-tree", "-rlz", mirror.head, "--", ...FOLDERS]));
  const problems: string[] = [];
  const paths = listing.split("\0").flatMap((row) => {
    const [, mode, size, path = ""] = /^(\d+) blob \w+ +(\d+)\t(.+)$/.exec(row) ?? [];
    // A skill's folder is often a symlink to another folder in the repo.
    if (mode === "120000" && FOLDERS.includes(posix.dirname(path))) return `${path}/SKILL.md`;
    if (!path.endsWith("/SKILL.md")) return [];
    if (Number(size) <= MAX_SKILL_BYTES) return path;
    problems.push(`${path} is larger than ${MAX_SKILL_BYTES / 1024} KiB`);
    return [];
  });
  if (paths.length > MAX_SKILLS) problems.push(`only the first ${MAX_SKILLS} of ${paths.length} are read`);

  const skills = new Map<string, Prompt>();
  for (const [path, text] of paths.length > 0 ? await readFiles(mirror, paths.slice(0, MAX_SKILLS)) : []) {
    const folder = posix.join(WORKSPACE, posix.dirname(path));
    try {
      const skill = readPrompt(path, text, posix.basename(folder));
      if (!skills.has(skill.name)) skills.set(skill.name, { ...skill, id: skill.name, folder });
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return { skills: [...skills.values()], problems };
}

const known = new LRUCache<string, RepoSkills, Mirror>({
  max: 50,
  fetchMethod: (_head, _stale, { context: mirror }) => find(mirror),
  ignoreFetchAbort: true,
});

/** Reads a repo's skills from its default branch, so that a branch under review cannot change its reviewer's prompt. */
export function repoSkills(mirror: Mirror): Promise<RepoSkills> {
  return known.forceFetch(mirror.head, { context: mirror });
}
