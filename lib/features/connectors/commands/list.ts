import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { messageOf } from "#core/errors.ts";
import { code, lines } from "#core/text.ts";
import type { ConnectorAccount } from "#platform/db/generated/client.ts";
import { callbackUrl, openCredentials } from "../account.ts";

function statusOf(context: Context, account?: ConnectorAccount): { connected: boolean; problem: string | null } {
  if (!account?.credentials) return { connected: false, problem: account?.problem ?? null };
  try {
    if (openCredentials(context, account)) return { connected: true, problem: account.problem };
    return { connected: false, problem: "Your tokens were encrypted with another key. Connect again." };
  } catch (error) {
    return { connected: false, problem: messageOf(error) };
  }
}

export const listConnectors = command({
  name: "connectors.list",
  summary: "List the connectors, and which of them you have connected",
  input: z.strictObject({}),
  async run(context) {
    const rows = await context.db.connector.findMany({
      include: {
        accounts: { where: { userId: context.actor.id } },
        _count: { select: { accounts: { where: { credentials: { not: null } } } } },
      },
      orderBy: { name: "asc" },
    });
    return {
      connectors: rows.map(({ name, url, accounts: [account], _count }) => ({
        name,
        url,
        ...statusOf(context, account),
        tools: account?.credentials && Array.isArray(account.tools) ? account.tools.length : 0,
        people: _count.accounts,
      })),
      redirectUrl: callbackUrl(context),
    };
  },
  table: ({ connectors }) =>
    connectors.map(({ name, connected, url, problem }) => ({
      name,
      status: connected ? "connected" : "not connected",
      url,
      problem,
    })),
  text: ({ connectors }) =>
    connectors.length === 0
      ? ["There are no connectors. An admin can add one with ", code("connectors add <name> <url>"), "."]
      : lines(
          connectors.map(({ name, url, connected, problem }) => [
            code(name),
            ` ${url}: ${connected ? "connected" : "not connected"}${problem ? `. ${problem}` : ""}`,
          ]),
        ),
});
