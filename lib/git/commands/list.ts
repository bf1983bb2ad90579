import { z } from "zod";
import { command } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import { code, lines } from "#core/text.ts";
import { listRepos, type Repo } from "../repos.ts";

export interface RepoView {
  name: string;
  url: string;
  /** A repo from config.yaml can be changed only there. */
  source: "config" | "added";
  tokenEnv: string | null;
  setup: string | null;
}

export function toRepoView({ config }: Services, { name, url, tokenEnv, setup }: Repo): RepoView {
  return {
    name,
    // People put a token where the user's name goes.
    url: url.replace(/^(https?:\/\/)[^/]*@/, "$1"),
    source: Object.hasOwn(config.current.repos, name) ? "config" : "added",
    tokenEnv: tokenEnv ?? null,
    setup: setup ?? null,
  };
}

export const showRepos = command({
  name: "repos.list",
  summary: "List the repos",
  input: z.strictObject({}),
  run: async (context) => ({ repos: (await listRepos(context)).map((repo) => toRepoView(context, repo)) }),
  text: ({ repos }) =>
    repos.length === 0
      ? ["There are no repos yet. Add one with ", code("repos add <name> <url>"), "."]
      : lines(
          repos.map(({ name, url, source }) => [code(name), ` ${url}${source === "config" ? " (config.yaml)" : ""}`]),
        ),
});
