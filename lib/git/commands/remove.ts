import { z } from "zod";
import { audit } from "#access/audit.ts";
import { repoName } from "#config/blocks/repos.ts";
import { command } from "#core/command.ts";
import { Fault } from "#core/errors.ts";
import { code } from "#core/text.ts";

export const removeRepo = command({
  name: "repos.remove",
  summary: "Remove a repo that was added. Its branches and past runs stay",
  grant: "repos:write",
  input: z.strictObject({ name: repoName }),
  positional: ["name"],
  async run({ db, config, actor }, { name }) {
    if (Object.hasOwn(config.current.repos, name))
      throw new Fault("conflict", `${name} is in config.yaml. Remove it there.`);
    await db.$transaction(async (tx) => {
      if ((await tx.repo.deleteMany({ where: { name } })).count === 0)
        throw new Fault("not_found", `There is no repo ${name}.`);
      await audit(tx, actor, "repos.remove", { name });
    });
    return { name };
  },
  text: ({ name }) => ["Removed ", code(name), "."],
});
