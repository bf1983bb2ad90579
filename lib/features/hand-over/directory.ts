import { existsSync } from "node:fs";
import type { Actor } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import { headline } from "#core/text.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { git } from "#machine/git/git.ts";
import { mirrorFolder } from "#machine/git/mirror.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { reloadActor } from "#platform/access/changes.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { mayHandOver } from "./tool.ts";

const MAX_REPOS = 200;
const MAX_LINE_CHARACTERS = 160;
const RETRY_README_MS = 10 * 60_000;

const GUIDE = [
  "If the request needs a repo's code, its commands or a change to it, call hand_over at once with the agent and the repo that fit. Never tell the person to ask again in other words.",
  "If more than one repo could be meant, ask which with ask_user, and offer the likely ones as options. Otherwise answer yourself.",
].join(" ");

const PLAN_GUIDE =
  "The person wants a plan first. Leave that to the agent that you hand over to, which can read the code.";

/** Keyed by mirror. A line is read once, because it is part of a prompt that should not change. */
const readmeLines = new Map<string, Promise<string | undefined>>();

/** Returns the first line of prose, skipping headings, badges and HTML. */
function firstSentenceOf(readme: string): string | undefined {
  const prose = readme.split("\n").find((line) => /^(> ?)?[*_`]*\p{L}.* .* /u.test(line));
  return prose && headline(prose.replace(/^> ?/, "").replace(/\]\([^)]*\)|[[*_`]/g, ""), MAX_LINE_CHARACTERS);
}

/** A repo that this node has never fetched has no line. Fetching it now would delay the answer. */
function readmeLineOf(services: Services, repo: Repo): Promise<string | undefined> | undefined {
  const folder = mirrorFolder(services, repo);
  if (!readmeLines.has(folder) && existsSync(folder))
    readmeLines.set(
      folder,
      git(folder, ["cat-file", "blob", "HEAD:README.md"]).then(
        (bytes) => firstSentenceOf(bytes.toString("utf8", 0, 10_000)),
        // The mirror may still be filling.
        () => void setTimeout(() => readmeLines.delete(folder), RETRY_README_MS).unref(),
      ),
    );
  return readmeLines.get(folder);
}

async function describeRepo(context: RunContext, actor: Actor, repo: Repo): Promise<string> {
  const access = mayUseRepo(actor, repo.name, "write", context.run.channelId) ? "" : " (read only)";
  const quoted = repo.description ? undefined : await readmeLineOf(context, repo);
  const about = repo.description ?? (quoted && `its README says ${JSON.stringify(quoted)}`);
  return `- ${repo.name}${access}${about ? `: ${about}` : ""}`;
}

/** Tells `general` of the other agents, and of the repos that its requester may use from here. */
export async function describeDirectory(context: RunContext): Promise<string | undefined> {
  if (!(await mayHandOver(context))) return undefined;
  const { run, attempt, config } = context;
  const [actor, all] = await Promise.all([reloadActor(context, run.requester), listRepos(context)]);
  const usable = all.filter(({ name }) => mayUseRepo(actor, name, "read", run.channelId));
  const repos = await Promise.all(usable.slice(0, MAX_REPOS).map((repo) => describeRepo(context, actor, repo)));
  if (usable.length > MAX_REPOS) repos.push(`There are ${usable.length - MAX_REPOS} more, which the person can name.`);
  const agents = [...config.current.agents.values()].filter(({ name }) => name !== run.agent);
  return [
    attempt.mode === "plan" ? `${GUIDE} ${PLAN_GUIDE}` : GUIDE,
    ["Agents:", ...agents.map(({ name, summary }) => `- ${name}: ${summary}`)].join("\n"),
    run.repo
      ? `This thread works in the repo ${run.repo}.`
      : repos.length > 0
        ? ["Repos:", ...repos].join("\n")
        : "This person may use no repo yet. An admin can add one or give access.",
  ].join("\n\n");
}
