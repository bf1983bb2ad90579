import { z } from "zod";
import { command } from "#core/command.ts";
import { code } from "#core/text.ts";
import { audit } from "../audit.ts";
import { changeUser, disableUser } from "../privileges.ts";
import { userName } from "../users.ts";

const shared = { input: z.strictObject({ name: userName }), positional: ["name"], grant: "users:write" } as const;

export const disable = command({
  ...shared,
  name: "users.disable",
  summary: "Shut a person out of every surface, and revoke their tokens",
  async run(context, { name }) {
    await changeUser(context, name, (tx, user) => disableUser(context, tx, user, context.actor));
    return { name, disabled: true };
  },
  text: ({ name }) => ["Disabled ", code(name), ". Their live runs are stopped. Their records and settings are kept."],
});

export const enable = command({
  ...shared,
  name: "users.enable",
  summary: "Let a disabled person in again",
  run: (context, { name }) =>
    changeUser(context, name, async (tx) => {
      await tx.user.update({ where: { name }, data: { disabledAt: null } });
      await audit(tx, context.actor, "users.enable", { name });
      return { name, disabled: false };
    }),
  text: ({ name }) => ["Enabled ", code(name), ". They need to sign in again."],
});
