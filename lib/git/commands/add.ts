import { z } from "zod";
import { audit } from "#access/audit.ts";
import { variableName } from "#config/blocks/fields.ts";
import { repoName, repoUrl } from "#config/blocks/repos.ts";
import { type Context, command } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { testAccess } from "../access.ts";
import { expandPath, isLocal, listRepos, type Repo } from "../repos.ts";
import { toRepoView } from "./list.ts";

const REMOTE = /^((https?|ssh):\/\/|([\w.-]+@)?[\w.-]+:(?!:|\/\/))/;

/** Adding a repo aims the server's own files, keys and tokens somewhere, so the grant alone covers only HTTPS. */
function requireTrust({ actor }: Context, { url, tokenEnv }: Repo, known: readonly Repo[]): void {
  if (actor.local) return;
  if (!REMOTE.test(url))
    throw new Fault(
      "forbidden",
      "Only the admin at the server's own terminal may add a path. Give an HTTPS or SSH address.",
    );
  if (actor.admin) return;
  if (!url.startsWith("https://"))
    throw new Fault("forbidden", "Only an admin may add a repo whose address is not HTTPS.");
  const origin = URL.parse(url)?.origin;
  if (tokenEnv && !known.some((repo) => repo.tokenEnv === tokenEnv && URL.parse(repo.url)?.origin === origin))
    throw new Fault(
      "forbidden",
      `No repo sends ${tokenEnv} to ${origin} yet. Only an admin may add the first one that does.`,
    );
}

export const addRepo = command({
  name: "repos.add",
  summary: "Add a repo, once the server has shown that it can read it",
  grant: "repos:write",
  input: z.strictObject({
    name: repoName,
    url: repoUrl.describe("HTTPS on any host, SSH, or a local path"),
    tokenEnv: variableName.optional().describe("The server's variable that holds its token"),
    setup: z.string().trim().min(1).max(4000).optional().describe("A shell command that installs its dependencies"),
  }),
  positional: ["name", "url"],
  async run(context, input) {
    const repo = { ...input, url: isLocal(input.url) ? expandPath(context.cwd ?? "/", input.url) : input.url };
    const known = await listRepos(context);
    const taken = new Fault("conflict", `There is already a repo named ${repo.name}.`);
    if (known.some(({ name }) => name === repo.name)) throw taken;
    requireTrust(context, repo, known);
    await testAccess(context, repo);
    const view = toRepoView(context, repo);
    await context.db.$transaction(async (tx) => {
      if ((await tx.repo.createMany({ data: repo, skipDuplicates: true })).count === 0) throw taken;
      await audit(tx, context.actor, "repos.add", view);
    });
    return view;
  },
  text: ({ name }) => ["Added ", code(name), ". To work on it, start a request with ", code(`in ${name}:`), "."],
});
