import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { code, listText } from "#core/text.ts";
import type { RepoAccess } from "#platform/config/blocks/access.ts";
import { listVisibleRepos, type Repo } from "../repos.ts";

export interface RepoView {
  name: string;
  url: string;
  description?: string;
  /** A repo from config.yaml can be changed only there. */
  source: "config" | "added";
  tokenEnv: string | null;
  setup: string | null;
  /** The repo's own access lists, which only admins see. */
  access: RepoAccess | null;
}

export function describeAccess(access: RepoAccess | null): string {
  if (!access) return "no access lists of its own";
  return (["read", "write"] as const)
    .map(
      (level) =>
        `${level}: ${[...(access[level] ?? []), ...(access.forge ? ["as on the forge"] : []), "admins"].join(", ")}`,
    )
    .join("; ");
}

export function toRepoView(
  { config, actor }: Context,
  { name, url, description, tokenEnv, setup, access }: Repo,
): RepoView {
  return {
    name,
    // The URL's user name is removed, because people put tokens there.
    url: url.replace(/^(https?:\/\/)[^/]*@/, "$1"),
    description,
    source: Object.hasOwn(config.current.repos, name) ? "config" : "added",
    tokenEnv: tokenEnv ?? null,
    setup: setup ?? null,
    access: (actor.admin && access) || null,
  };
}

export const showRepos = command({
  name: "repos.list",
  summary: "List the repos",
  input: z.strictObject({}),
  run: async (context) => ({ repos: (await listVisibleRepos(context)).map((repo) => toRepoView(context, repo)) }),
  table: ({ repos }) =>
    repos.map(({ name, source, access, url }) => ({
      name,
      from: source === "config" ? "config.yaml" : "repos add",
      access: access && describeAccess(access),
      url,
    })),
  text: ({ repos }) =>
    listText(
      repos,
      ["There are no repos yet. Add one with ", code("repos add <name> <url>"), "."],
      ({ name, url, source, access }) => [
        code(name),
        ` ${url}${source === "config" ? " (config.yaml)" : ""}`,
        access ? ` (${describeAccess(access)})` : "",
      ],
    ),
});
