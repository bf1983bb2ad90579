import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { revokeAllInviterAccess, signedOutLines } from "#platform/access/privileges.ts";
import { notAdmittedError, visibleRepos } from "#platform/access/repo-rights.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { variableName } from "#platform/config/blocks/fields.ts";
import { repoDescription, repoName, repoUrl } from "#platform/config/blocks/repos.ts";
import { savableSecret, saveVariable } from "#platform/config/save-variable.ts";
import { testAccess } from "../access.ts";
import { isLocal, parseRemote } from "../address.ts";
import { expandPath, type Repo } from "../repos.ts";
import { cachedRepoIdentity, listReposWithRules, type RepoWithRules } from "../rights.ts";
import { accessFields, validateAccess } from "./access.ts";
import { toRepoView } from "./list.ts";

/** A new repo can expose the server's files, SSH keys and tokens, so the grant alone allows only HTTPS addresses. */
function requireTrust({ actor }: Context, { url, tokenEnv }: Repo, known: readonly Repo[]): void {
  if (actor.local) return;
  const remote = parseRemote(url);
  if (!remote || !["https:", "http:", "ssh:"].includes(remote.protocol))
    throw new AppError(
      "forbidden",
      "Only the admin at the server's own terminal may add a path. Give an HTTPS or SSH address.",
    );
  if (actor.admin) return;
  if (!url.startsWith("https://"))
    throw new AppError("forbidden", "Only an admin may add a repo whose address is not HTTPS.");
  const { origin } = remote;
  if (tokenEnv && !known.some((repo) => repo.tokenEnv === tokenEnv && parseRemote(repo.url)?.origin === origin))
    throw new AppError(
      "forbidden",
      `No repo sends ${tokenEnv} to ${origin} yet. Only an admin may add the first one that does.`,
    );
}

/** Stops a non-admin from using a new entry to reach a restricted repo, or the runs of a removed one. */
async function requireUnrestricted(
  context: Context,
  { name, url }: Repo,
  known: readonly RepoWithRules[],
): Promise<void> {
  const { actor, db } = context;
  if (actor.admin) return;
  if (!actor.repos.admitted) throw notAdmittedError(actor);
  const identity = await cachedRepoIdentity(context, url);
  if (known.some((repo) => repo.identity === identity && repo.rules.length > 0))
    throw new AppError("forbidden", "Only an admin may add a repo with this address.");
  if (!(await db.run.findFirst({ where: { repo: name }, select: { id: true } }))) return;
  const where = { action: "repos.remove", detail: { path: ["name"], equals: name } };
  const removal = await db.audit.findFirst({ where, orderBy: { id: "desc" } });
  if (!removal || (removal.detail as { restricted?: boolean }).restricted)
    throw new AppError("forbidden", `Only an admin may add a repo named ${name}. Choose another name.`);
}

export const addRepo = command({
  name: "repos.add",
  summary: "Add a repo, once the server has shown that it can read it",
  grant: "repos:write",
  input: z.strictObject({
    name: repoName,
    url: repoUrl.describe("HTTPS on any host, SSH, or a local path"),
    description: repoDescription.optional(),
    tokenEnv: variableName.optional().describe("The server's variable that holds its token"),
    token: savableSecret.optional().describe("The token itself, which is then saved in .env.local (admins only)"),
    setup: z.string().trim().min(1).max(4000).optional().describe("A shell command that installs its dependencies"),
    ...accessFields,
  }),
  positional: ["name", "url"],
  async run(context, { read, write, forge, token, ...input }) {
    if (token) {
      requireAdmin(context.actor, "save a repo's token");
      if (input.tokenEnv) throw new AppError("invalid", "Give the token or its variable, not both.");
      input.tokenEnv = `REPO_${input.name.toUpperCase().replace(/\W/g, "_")}_TOKEN`;
      if (context.config.current.variables[input.tokenEnv])
        throw new AppError("conflict", `${input.tokenEnv} is already set. Name it with --token-env, or remove it.`);
    }
    const access = await validateAccess(context, { read, write, forge });
    const repo = { ...input, access, url: isLocal(input.url) ? expandPath(context.cwd ?? "/", input.url) : input.url };
    const known = await listReposWithRules(context);
    const taken = new AppError("conflict", `There is already a repo named ${repo.name}.`);
    if (known.some(({ name }) => name === repo.name)) throw taken;
    requireTrust(context, repo, visibleRepos(context.actor, known));
    await requireUnrestricted(context, repo, known);
    if (token && repo.tokenEnv) await saveVariable(context, repo.tokenEnv, token, (trial) => testAccess(trial, repo));
    else await testAccess(context, repo);
    const view = toRepoView(context, repo);
    const signedOut = await context.db.$transaction(async (tx) => {
      if ((await tx.repo.createMany({ data: repo, skipDuplicates: true })).count === 0) throw taken;
      await audit(tx, context.actor, "repos.add", view);
      return revokeAllInviterAccess({ ...context, db: tx }, context.actor);
    });
    announceAccessChange(context);
    return { ...view, ...(signedOut.length > 0 && { signedOut }) };
  },
  text: ({ name, signedOut }) =>
    lines([
      ["Added ", code(name), ". To work on it, start a request with ", code(`in ${name}:`), "."],
      ...signedOutLines(signedOut),
    ]),
});
