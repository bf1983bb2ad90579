import { messageOf } from "#core/errors.ts";
import type { Check } from "#core/feature.ts";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import type { Forge } from "#machine/git/forge.ts";
import { listRepos, type Repo } from "#machine/git/repos.ts";
import { linkCommand } from "./people.ts";

const TIMEOUT_MS = 15_000;

export async function checkRepo(forge: Forge, repo: Repo): Promise<Check> {
  const about = { name: `${forge.title}: ${repo.name}`, repo: repo.name };
  const credential = forge.credentialOf(repo);
  if (!credential)
    return { ...about, ok: true, detail: "No credential is set, so runs cannot open pull requests there." };
  try {
    const { missing, note } = await (await forge.connect(repo, AbortSignal.timeout(TIMEOUT_MS))).inspectCredential();
    const answers = `${forge.fullNameOf(repo)} answers to ${credential}`;
    if (missing.length === 0) return { ...about, ok: true, detail: [`${answers}.`, note].filter(Boolean).join(" ") };
    return {
      ...about,
      ok: false,
      detail: `${answers}, which lacks ${missing.join(", ")}.`,
      cure: `Add that on ${forge.title}.`,
    };
  } catch (error) {
    const cure = `Check ${credential} and the forge's address, and that the credential is given this repo.`;
    return { ...about, ok: false, detail: messageOf(error), cure };
  }
}

/** Checks the token of a forge in the config, even if no repo is on it yet. */
async function checkToken({ config }: Services, forge: Forge): Promise<Check> {
  const name = `forges.${forge.name}`;
  const { webhookSecretEnv } = forge.settings;
  if (webhookSecretEnv && !config.current.variables[webhookSecretEnv]?.trim())
    return {
      name,
      ok: false,
      detail: `${webhookSecretEnv} is not set, so the webhook is off.`,
      cure: "Set it, or remove webhookSecretEnv.",
    };
  try {
    const account = await forge.readOwnAccount();
    const how = webhookSecretEnv
      ? `Its webhook is /api/forges/${forge.name}/webhook.`
      : "It has no webhook, so it is polled.";
    return { name, ok: true, detail: account ? `${forge.title} knows the token as ${account.login}. ${how}` : how };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error), cure: `Check ${forge.credentialOf()} and ${name}.url.` };
  }
}

/** This is not a failure, because a forge can serve only to open the pull requests that people ask for elsewhere. */
async function checkLinks({ db }: Services, forge: Forge): Promise<Check> {
  const count = await db.identity.count({ where: { provider: forge.provider, user: { disabledAt: null } } });
  const detail =
    count > 0
      ? `The bot listens to ${count} linked ${count === 1 ? "account" : "accounts"}.`
      : `Nobody is linked yet, so the bot ignores every issue and comment. Run ${linkCommand(forge)}.`;
  return { name: `people on ${forge.name}`, ok: true, detail };
}

async function checkOptions({ db }: Services, forge: Forge, block: string, repos: Repo[]): Promise<Check[]> {
  const checks: Check[] = [];
  for (const [repo, { reviewAs }] of Object.entries(forge.settings.repos)) {
    const fail = (detail: string, cure: string): unknown =>
      checks.push({ name: `${block}.repos.${repo}`, ok: false, detail, cure, repo });
    if (!repos.some(({ name }) => name === repo))
      fail(`${repo} is not a repo on ${forge.title}.`, "Use its name in repos, or set its fullName.");
    if (reviewAs && !(await db.user.findUnique({ where: { name: reviewAs } })))
      fail(`reviewAs names ${reviewAs}, who is not a user.`, `Run ${cliCommand(`users add ${reviewAs}`)}.`);
  }
  return checks;
}

export async function forgeChecks(services: Services): Promise<Check[]> {
  const { forges, config } = services;
  const all = await listRepos(services);
  const ofForges = forges.all().map(async (forge) => {
    const repos = all.filter((repo) => forges.of(repo) === forge);
    const isConfigured = Object.hasOwn(config.current.forges, forge.name);
    const asked = [
      ...(isConfigured ? [checkToken(services, forge)] : []),
      ...repos.map((repo) => checkRepo(forge, repo)),
      ...(repos.some((repo) => forges.isConnected(repo)) ? [checkLinks(services, forge)] : []),
    ];
    return [
      ...(await Promise.all(asked)),
      ...(await checkOptions(services, forge, isConfigured ? `forges.${forge.name}` : "github", repos)),
    ];
  });
  const unconnected = all
    .filter((repo) => repo.access?.forge && !forges.isConnected(repo))
    .map(({ name }) => ({
      name: `repos.${name}.access`,
      repo: name,
      ok: false,
      detail: "It follows a forge's permissions, but the repo is on no forge that has a credential.",
      cure: "Add its forge to forges, or list people under read and write.",
    }));
  return [...(await Promise.all(ofForges)).flat(), ...unconnected];
}
