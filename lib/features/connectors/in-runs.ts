import { AppError } from "#core/errors.ts";
import type { RunContext } from "#engine/runs/hooks.ts";
import { readsStrangers } from "#engine/runs/origin.ts";
import { requireSoleAuthor } from "#engine/runs/sole-author.ts";
import type { Tool } from "#engine/tools/tool.ts";
import type { ListedTool } from "#features/plugins/mcp/types.ts";
import type { McpServer } from "#features/plugins/plugin.ts";
import { loadAudience } from "#platform/access/audience.ts";
import type { Connector, ConnectorAccount } from "#platform/db/generated/client.ts";
import { toStoredTools } from "./account.ts";
import { tokenSource } from "./tokens.ts";

async function isExposed(context: RunContext): Promise<boolean> {
  const { db, run } = context;
  const [audience, hasStrangers] = await Promise.all([loadAudience(db, run.id), readsStrangers(context, run.threadId)]);
  return hasStrangers || audience !== "thread";
}

/** This is checked for each call, because both a run's audience and its authors can change while it is live. */
async function requireOnlyRequester(context: RunContext, connector: string): Promise<void> {
  await requireSoleAuthor(context, `${connector} account`);
  if (!(await isExposed(context))) return;
  const account = `${context.run.requester.name}'s ${connector} account`;
  throw new AppError("forbidden", `This thread involves an issue or pull request, so it may not use ${account}.`);
}

type Account = Pick<ConnectorAccount, "userId" | "connectorName" | "tools"> & { connector: Connector };

/** The tools come from the stored list, and the server is first contacted when the model calls one of them. */
async function toolsOf(context: RunContext, { connector: { name, url }, tools, ...id }: Account): Promise<Tool[]> {
  const [{ Connection, listTools }, { toTool }] = await Promise.all([
    import("#features/plugins/mcp/connection.ts"),
    import("#features/plugins/mcp/tools.ts"),
  ]);
  const connection = new Connection(context, { name, type: "http", url, headers: {}, auth: tokenSource(context, id) });
  let listing: Promise<unknown> | undefined;
  async function updateList(): Promise<void> {
    const listed = await connection.use((client) => listTools(client, context.attempt.signal));
    await context.db.connectorAccount.updateMany({ where: id, data: { tools: toStoredTools(listed) } });
  }

  return (tools as ListedTool[]).map((listed) => {
    const tool = toTool(connection, listed);
    return {
      ...tool,
      private: true,
      async run(toolContext, input) {
        await requireOnlyRequester(context, name);
        // The SDK needs the list to call a tool correctly. If listing fails, the call below reports why.
        listing ??= updateList().catch(() => {});
        await listing;
        return tool.run(toolContext, input);
      },
    };
  });
}

/**
 * Returns the tools of each connector that the run's requester has connected, by the connector's name. A plugin's server
 * keeps its name if a connector has the same one. This costs one query for someone who has connected nothing.
 */
export async function connectorTools(context: RunContext, taken: readonly McpServer[]): Promise<Map<string, Tool[]>> {
  const accounts = await context.db.connectorAccount.findMany({
    where: {
      userId: context.run.requester.id,
      credentials: { not: null },
      connectorName: { notIn: taken.map(({ name }) => name) },
    },
    select: { userId: true, connectorName: true, tools: true, connector: true },
    orderBy: { connectorName: "asc" },
  });
  if (accounts.length === 0 || (await isExposed(context))) return new Map();
  return new Map(
    await Promise.all(
      accounts.map(async (account) => [account.connectorName, await toolsOf(context, account)] as const),
    ),
  );
}
