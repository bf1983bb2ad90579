import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newId } from "#core/ids.ts";
import { code, link } from "#core/text.ts";
import { audit } from "../audit.ts";
import { requireNoWiderAccess } from "../privileges.ts";
import { issueLink } from "../tokens.ts";
import { requireAdmin, userName } from "../users.ts";

export const addUser = command({
  name: "users.add",
  summary: "Add a person, and get a one-time sign-in link to pass on",
  input: z.strictObject({ name: userName, admin: z.boolean().default(false).describe("Give every grant") }),
  positional: ["name"],
  grant: "users:write",
  secret: true,
  async run(context, { name, admin }) {
    const { db, actor, urls } = context;
    if (admin) requireAdmin(actor, "add an admin");
    await requireNoWiderAccess(context, name);
    return db.$transaction(async (tx) => {
      const id = newId("usr");
      const invitedBy = actor.admin ? null : actor.id;
      const { count } = await tx.user.createMany({
        data: { id, name, admin, invitedBy, admitted: true },
        skipDuplicates: true,
      });
      if (count === 0)
        throw new AppError(
          "conflict",
          `There is already a user named ${name}. For a new link, use \`login --user ${name}\`.`,
        );
      await audit(tx, actor, "users.add", { name, admin });
      return { id, name, admin, link: await issueLink(tx, urls.public, id) };
    });
  },
  text: (user) => ["Added ", code(user.name), ". This link signs them in once: ", link(user.link)],
});
