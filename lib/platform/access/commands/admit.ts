import { z } from "zod";
import { command } from "#core/command.ts";
import { code } from "#core/text.ts";
import { audit } from "../audit.ts";
import { changeUser, requireNoWiderAccess } from "../privileges.ts";
import { userName } from "../users.ts";

export const admitUser = command({
  name: "users.admit",
  summary: "Let someone who only appeared through Slack use the team's repos",
  input: z.strictObject({ name: userName }),
  positional: ["name"],
  grant: "users:write",
  async run(context, { name }) {
    await requireNoWiderAccess(context, name);
    return changeUser(context, name, async (tx, user) => {
      if (!user.admitted) {
        await tx.user.update({ where: { name }, data: { admitted: true } });
        await audit(tx, context.actor, "users.admit", { name });
      }
      return { name, admitted: true };
    });
  },
  text: ({ name }) => ["Admitted ", code(name), ". They may use every open repo, and those whose access names them."],
});
