import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { getConnector } from "../account.ts";
import { revokeAtService } from "../tokens.ts";
import { connectorName } from "./fields.ts";

export const removeConnector = command({
  name: "connectors.remove",
  summary: "Remove a connector, and everyone's tokens for it. For admins",
  input: z.strictObject({ name: connectorName }),
  positional: ["name"],
  async run(context, { name }) {
    requireAdmin(context.actor, "remove a connector");
    const connector = await getConnector(context, name);
    const accounts = await context.db.$transaction(async (tx) => {
      const rows = await tx.connectorAccount.findMany({ where: { connectorName: name, credentials: { not: null } } });
      if ((await tx.connector.deleteMany({ where: { name } })).count === 0)
        throw new AppError("not_found", `${name} has already been removed.`);
      await audit(tx, context.actor, "connectors.remove", { name, accounts: rows.length });
      return rows;
    });
    await Promise.all(accounts.map((account) => revokeAtService(context, connector, account)));
    return { name };
  },
  text: ({ name }) => ["Removed ", code(name), "."],
});
