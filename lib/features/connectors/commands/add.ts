import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { describeFailure } from "#features/plugins/mcp/failure.ts";
import { allPlugins } from "#features/plugins/registry.ts";
import { audit } from "#platform/access/audit.ts";
import { requireAdmin } from "#platform/access/users.ts";
import { variableName } from "#platform/config/blocks/fields.ts";
import type { Connector } from "#platform/db/generated/client.ts";
import { callbackUrl } from "../account.ts";
import { isSecure } from "../address.ts";
import { loadKey } from "../vault.ts";
import { connectorName } from "./fields.ts";

function isUsableAddress(text: string): boolean {
  const url = URL.parse(text);
  return url !== null && isSecure(url) && !url.username && !url.password;
}

/** Returns the server's authorization server, once it is clear that people will be able to sign in there. */
async function findIssuer(
  context: Context,
  { url, ...client }: Pick<Connector, "url" | "clientId" | "clientSecretEnv">,
): Promise<string> {
  const { discover, fixedClient } = await import("../oauth.ts");
  try {
    fixedClient(context, { ...client, issuer: "" });
  } catch (error) {
    throw new AppError("setup", `The client's secret cannot be used: ${messageOf(error)}`);
  }
  const { authorizationServerMetadata: metadata } = await discover(url).catch((error) => {
    throw new AppError("invalid", `Could not ask ${url} how to sign in: ${describeFailure(error)}`);
  });
  if (!metadata)
    throw new AppError(
      "invalid",
      `${url} offers no OAuth sign-in. Check the address. A server that takes a fixed token, or none, goes in a plugin.`,
    );
  if (!client.clientId && !metadata.registration_endpoint)
    throw new AppError(
      "invalid",
      `${metadata.issuer} does not let clients register themselves. Register one there with the redirect address ${callbackUrl(context)}, and give its client id.`,
    );
  return metadata.issuer;
}

export const addConnector = command({
  name: "connectors.add",
  summary: "Add an MCP server that each person signs in to with their own account. For admins",
  input: z.strictObject({
    name: connectorName,
    url: z
      .string()
      .trim()
      .max(2000)
      .refine(isUsableAddress, "expected an https:// address, with no user name or password in it")
      .describe("The server's Streamable HTTP address"),
    clientId: z.string().trim().min(1).max(500).optional().describe("An OAuth client that you registered there"),
    clientSecretEnv: variableName.optional().describe("The server's variable that holds that client's secret"),
    scope: z.string().trim().min(1).max(2000).optional().describe("The scopes to ask for, separated by spaces"),
  }),
  positional: ["name", "url"],
  async run(context, { name, url, clientId = null, clientSecretEnv = null, scope = null }) {
    requireAdmin(context.actor, "add a connector");
    if (clientSecretEnv && !clientId) throw new AppError("invalid", "A client's secret needs its client id too.");
    loadKey(context);
    const plugin = (await allPlugins(context)).find(({ servers }) => servers.some((server) => server.name === name));
    if (plugin) throw new AppError("conflict", `The plugin ${plugin.name} already has an MCP server named ${name}.`);

    const issuer = await findIssuer(context, { url, clientId, clientSecretEnv });
    const connector = { name, url, issuer, clientId, clientSecretEnv, scope };
    await context.db.$transaction(async (tx) => {
      if ((await tx.connector.createMany({ data: connector, skipDuplicates: true })).count === 0)
        throw new AppError("conflict", `There is already a connector named ${name}.`);
      await audit(tx, context.actor, "connectors.add", connector);
    });
    return connector;
  },
  text: ({ name }) => ["Added ", code(name), ". Each person can now run ", code(`connectors connect ${name}`), "."],
});
