import { messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { addressOf } from "./address.ts";
import { connect } from "./client.ts";
import { credentialVariable } from "./tokens.ts";

const TIMEOUT_MS = 15_000;

async function checkRepo({ config: { current } }: Services, repo: Repo): Promise<Check> {
  const name = `GitHub: ${repo.name}`;
  const credential = credentialVariable(current, repo);
  if (!credential) return { name, ok: true, detail: "No credential is set, so runs cannot open pull requests there." };
  try {
    const { rest, at } = await connect(current, repo, AbortSignal.timeout(TIMEOUT_MS));
    const { data } = await rest.repos.get({ ...at });
    return { name, ok: true, detail: `${data.full_name} answers to ${credential}.` };
  } catch (error) {
    const cure = `Check ${credential} and GITHUB_API_URL, and that the App or token is given this repo.`;
    return { name, ok: false, detail: messageOf(error), cure };
  }
}

async function checkOptions({ config: { current }, db }: Services, repos: Repo[]): Promise<Check[]> {
  const names = repos.map(({ name }) => name);
  const checks: Check[] = [];
  for (const [repo, { review, reviewAs }] of Object.entries(current.github.repos)) {
    const fail = (detail: string, cure: string): unknown =>
      checks.push({ name: `github.repos.${repo}`, ok: false, detail, cure, repo });
    if (!names.includes(repo)) fail(`${repo} is not a repo on GitHub.`, "Use its name in repos, or set its fullName.");
    if (review && !current.variables.GITHUB_WEBHOOK_SECRET)
      fail("Reviews of new heads need the webhook.", "Set GITHUB_WEBHOOK_SECRET, here and on GitHub.");
    if (reviewAs && !(await db.user.findUnique({ where: { name: reviewAs } })))
      fail(`reviewAs names ${reviewAs}, who is not a user.`, `Run \`switchboard users add ${reviewAs}\`.`);
  }
  return checks;
}

export async function githubChecks(services: Services): Promise<Check[]> {
  const repos = (await listRepos(services)).filter((repo) => addressOf(services.config.current, repo));
  return [
    ...(await Promise.all(repos.map(async (repo) => ({ ...(await checkRepo(services, repo)), repo: repo.name })))),
    ...(await checkOptions(services, repos)),
  ];
}
