import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { repoDescription, repoName } from "#platform/config/blocks/repos.ts";
import { fromFields, toFields } from "./fields.ts";
import { getListedRepo } from "./show.ts";

const field = (description: string) => z.string().max(100_000).optional().describe(description);

export const setRepo = command({
  name: "repos.set",
  summary:
    "Change the description, environment, setup or checks of a repo that was added. An empty value removes a setting",
  grant: "repos:write",
  input: z.strictObject({
    name: repoName,
    description: field("One line on what it holds, by which the general agent picks a repo").pipe(
      z.literal("").or(repoDescription).optional(),
    ),
    image: field("Any OCI image, such as debian:bookworm"),
    packages: field("Packages to install with apt"),
    tools: field("One tool on each line, such as: node 22"),
    env: field("One variable on each line, as NAME=value"),
    services: field("One service on each line, such as: web:3000 = npm run dev"),
    setup: field("A shell command that installs the dependencies, or false for none"),
    checks: field("One command on each line"),
  }),
  positional: ["name"],
  async run(context, { name, description, ...changes }) {
    const { actor, config, db } = context;
    const repo = await getListedRepo(context, name);
    if (!mayUseRepo(actor, name, "write"))
      throw new AppError("forbidden", `Changing ${name} needs write access to it. Ask an admin.`);
    if (Object.hasOwn(config.current.repos, name))
      throw new AppError("conflict", `${name} is in config.yaml. Change it there, or in its .switchboard.yaml.`);
    const { setup = null, ...settings } = fromFields({ ...toFields(repo), ...changes });
    await db.$transaction(async (tx) => {
      const { count } = await tx.repo.updateMany({
        where: { name },
        data: { description: description === "" ? null : description, setup, settings: JSON.stringify(settings) },
      });
      if (count === 0) throw new AppError("not_found", `There is no repo ${name}.`);
      await audit(tx, actor, "repos.set", { name, description, ...changes });
    });
    return { name };
  },
  text: ({ name }) => ["Saved. To build the environment now, run ", code(`repos check ${name}`), "."],
});
