import { messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import type { Services } from "#core/services.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import type { Config } from "#platform/config/load.ts";
import { addressOf } from "./address.ts";
import { connect } from "./client.ts";
import { readPermissions } from "./permissions.ts";
import { credentialVariable } from "./tokens.ts";

const TIMEOUT_MS = 15_000;

export async function checkRepo(current: Config, repo: Repo): Promise<Check> {
  const name = `GitHub: ${repo.name}`;
  const credential = credentialVariable(current, repo);
  if (!credential) return { name, ok: true, detail: "No credential is set, so runs cannot open pull requests there." };
  try {
    const github = await connect(current, repo, AbortSignal.timeout(TIMEOUT_MS));
    const { fullName, missing, note } = await readPermissions(current, github, credential);
    const answers = `${fullName} answers to ${credential}`;
    if (missing.length === 0) return { name, ok: true, detail: [`${answers}.`, note].filter(Boolean).join(" ") };
    const cure = "Add that on GitHub. An App's new permissions apply once the owner of its installation accepts them.";
    return { name, ok: false, detail: `${answers}, which lacks ${missing.join(", ")}.`, cure };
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
    ...(await Promise.all(
      repos.map(async (repo) => ({ ...(await checkRepo(services.config.current, repo)), repo: repo.name })),
    )),
    ...(await checkOptions(services, repos)),
  ];
}
