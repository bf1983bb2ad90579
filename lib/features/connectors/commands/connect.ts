import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, lines, link } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { getConnector, whereAccount, withAccountLock } from "../account.ts";
import { startSignIn } from "../sign-in.ts";
import { revokeAtService } from "../tokens.ts";
import { connectorName } from "./fields.ts";

const input = z.strictObject({ name: connectorName });

export const connect = command({
  name: "connectors.connect",
  summary: "Get a link that connects your own account with a connector",
  input,
  positional: ["name"],
  secret: true,
  async run(context, { name }) {
    return { name, user: context.actor.name, link: await startSignIn(context, await getConnector(context, name)) };
  },
  text: (result) =>
    lines([
      `Open this link within 20 minutes, in a browser that is signed in to Switchboard as ${result.user}:`,
      link(result.link),
    ]),
});

export const disconnect = command({
  name: "connectors.disconnect",
  summary: "Delete your tokens for a connector, and ask the service to revoke them",
  input,
  positional: ["name"],
  async run(context, { name }) {
    const connector = await getConnector(context, name);
    const id = { userId: context.actor.id, connectorName: name };
    const account = await withAccountLock(context, id, () =>
      context.db.$transaction(async (tx) => {
        if (!(await tx.connectorAccount.findUnique({ where: whereAccount(id) })))
          throw new AppError("not_found", `You have not connected ${name}.`);
        await audit(tx, context.actor, "connectors.disconnect", { name });
        return tx.connectorAccount.delete({ where: whereAccount(id) });
      }),
    );
    return { name, revoked: await revokeAtService(context, connector, account) };
  },
  text: ({ name, revoked }) => [
    "Disconnected ",
    code(name),
    revoked ? "." : ". The service did not confirm a revocation, so it may still list Switchboard in your account.",
  ],
});
