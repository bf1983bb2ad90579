import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { announceAccessChange } from "#platform/access/changes.ts";
import { maySeeRepo } from "#platform/access/repo-rights.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { repoName } from "#platform/config/blocks/repos.ts";
import { lockSettings } from "#platform/config/sql.ts";
import { listReposWithRules } from "../rights.ts";

export const removeRepo = command({
  name: "repos.remove",
  summary: "Remove a repo that was added. It stops being anyone's default. Its branches and past runs stay",
  grant: "repos:write",
  input: z.strictObject({ name: repoName }),
  positional: ["name"],
  async run(context, { name }) {
    const { db, config, actor } = context;
    const missing = new AppError("not_found", `There is no repo ${name}.`);
    const repo = (await listReposWithRules(context)).find((candidate) => candidate.name === name);
    if (!repo || !maySeeRepo(actor, name)) throw missing;
    const restricted = repo.rules.length > 0;
    if (restricted) requireAdmin(actor, "remove a repo that has access lists");
    if (Object.hasOwn(config.current.repos, name))
      throw new AppError("conflict", `${name} is in config.yaml. Remove it there.`);
    await db.$transaction(async (tx) => {
      if ((await tx.repo.deleteMany({ where: { name } })).count === 0) throw missing;
      // A default that names a missing repo would refuse every request.
      await lockSettings(tx);
      const { count: defaults } = await tx.setting.deleteMany({ where: { key: "repo", value: { equals: name } } });
      await audit(tx, actor, "repos.remove", {
        name,
        ...(restricted && { restricted }),
        ...(defaults > 0 && { defaults }),
      });
    });
    announceAccessChange(context);
    return { name };
  },
  text: ({ name }) => ["Removed ", code(name), "."],
});
