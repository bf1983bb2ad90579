import { z } from "zod";
import { command } from "#core/command.ts";
import { changeUser } from "../privileges.ts";
import { userName } from "../users.ts";
import { giveGrants, grantList, takeGrants } from "./grants.ts";
import { accountFields, findAccounts, linkAccounts } from "./link.ts";

export const saveUser = command({
  name: "users.save",
  summary: "`users revoke`, `users grant` and `users link` in one transaction, for the People form",
  internal: true,
  input: z.strictObject({ name: userName, take: grantList, give: grantList, ...accountFields }),
  grant: "users:write",
  async run(context, { name, take, give, ...accountInput }) {
    const { actor } = context;
    const accounts = await findAccounts(context, accountInput);
    return changeUser(context, name, async (tx, user) => {
      const privileges = take.length > 0 ? await takeGrants(tx, actor, user, take) : user;
      const signedOut = give.length > 0 && (await giveGrants(tx, context, privileges, give)).signedOut;
      if (accounts.length > 0) await linkAccounts(tx, actor, user, accounts);
      return { changed: take.length + give.length + accounts.length > 0, signedOut };
    });
  },
});
