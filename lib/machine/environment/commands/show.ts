import { z } from "zod";
import { type Context, command, hasGrant } from "#core/command.ts";
import { AppError, isAppError } from "#core/errors.ts";
import { bold, lines, type Text } from "#core/text.ts";
import { toRepoView } from "#machine/git/commands/list.ts";
import { type Mirror, refreshMirror } from "#machine/git/mirror.ts";
import { listVisibleRepos, type Repo } from "#machine/git/repos.ts";
import { onTrustedDefault } from "#machine/git/thread-branches.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { repoName } from "#platform/config/blocks/repos.ts";
import { type Build, latestBuild } from "../build-log.ts";
import { type EnvironmentPlan, loadPlan } from "../plan.ts";
import { describeTool } from "../toolchains/catalog.ts";
import { toFields } from "./fields.ts";

export type BuildView = Omit<Build, "generation">;

/** A repo that the user may not read gives the same error as one that does not exist. */
export async function getListedRepo(context: Context, name: string): Promise<Repo> {
  const repo = (await listVisibleRepos(context)).find((candidate) => candidate.name === name);
  if (!repo) throw new AppError("not_found", `There is no repo ${name}.`);
  return repo;
}

export async function openDefaultBranch(context: Context, repo: Repo): Promise<Mirror> {
  return onTrustedDefault(context, await refreshMirror(context, repo, context.signal));
}

export function viewBuild(context: Context, repo: Repo): BuildView | null {
  const build = latestBuild(context, repo);
  if (!build) return null;
  const { generation: _generation, ...view } = build;
  return view;
}

/** Returns a label and a few lines for each part of the environment that the repo has. */
function summarize(plan: EnvironmentPlan): { label: string; items: { text: string; source?: string }[] }[] {
  const { image, packages, tools, install, env, services, checks } = plan;
  const plain = (texts: string[]): { text: string }[] => texts.map((text) => ({ text }));
  return Object.entries({
    Image: image ? [{ text: image.name, source: image.guessed ? "devcontainer.json" : undefined }] : [],
    Packages: plain(packages),
    Tools: tools.map((tool) => ({ text: describeTool(tool), source: tool.source })),
    Setup: install.steps.map(({ command, folder = "." }) => ({
      text: folder === "." ? command : `cd ${folder} && ${command}`,
      source: install.guessed ? "the repo's files" : undefined,
    })),
    Variables: plain(Object.keys(env)),
    Services: plain(
      Object.entries(services).map(([name, { command, port }]) => `${name}${port ? `:${port}` : ""} = ${command}`),
    ),
    Checks: plain(checks),
  }).flatMap(([label, items]) => (items.length > 0 ? [{ label, items }] : []));
}

export const showRepo = command({
  name: "repos.show",
  summary: "Show a repo's environment, and how its latest build on this node went",
  input: z.strictObject({ name: repoName }),
  positional: ["name"],
  async run(context, { name }) {
    const repo = await getListedRepo(context, name);
    const { url, source } = toRepoView(context, repo);
    const plan = await openDefaultBranch(context, repo)
      .then(loadPlan)
      // The page must still offer the form and the last log.
      .catch((error) => (isAppError(error) ? error.message : Promise.reject(error)));
    const mayWrite = mayUseRepo(context.actor, name, "write");
    return {
      name,
      url,
      source,
      error: typeof plan === "string" ? plan : null,
      environment: typeof plan === "string" ? [] : summarize(plan),
      remarks: typeof plan === "string" ? [] : [...plan.problems, ...plan.ignored],
      settings: toFields(repo),
      build: viewBuild(context, repo),
      mayCheck: mayWrite,
      mayEdit: mayWrite && source === "added" && hasGrant(context.actor, "repos:write"),
    };
  },
  text: ({ name, url, error, environment, remarks, build }): Text =>
    lines([
      [bold(name), ` ${url}`],
      ...(error ? [error] : []),
      ...environment.map(({ label, items }) => {
        const texts = items.map(({ text, source }) => (source ? `${text} (from ${source})` : text));
        return `${label}: ${texts.join(", ")}`;
      }),
      ...remarks,
      build ? `Latest build: ${build.status}` : "This node has not built it yet.",
      ...(build?.problems ?? []),
    ]),
  failed: ({ error }) => error !== null,
});
