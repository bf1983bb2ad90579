import { logError } from "#core/log.ts";
import type { Services } from "#core/services.ts";
import type { PullRequest } from "#platform/db/generated/client.ts";
import { setPullSection, withSection } from "./body.ts";

/** Lists a thread's other open pull requests in this one. The forge is not asked if `body` already has the list. */
export async function linkRelated(services: Services, row: PullRequest, body = ""): Promise<void> {
  const { threadId, repo, number } = row;
  const others = await services.db.pullRequest.findMany({
    where: { threadId, state: "open", NOT: { repo, number } },
    orderBy: { createdAt: "asc" },
  });
  const list = `This change goes with:\n\n${others.map(({ url }) => `- ${url}`).join("\n")}`;
  if (others.length > 0 && withSection(body, "related", list) !== body)
    await setPullSection(services, row, "related", list).catch(logError("could not link a thread's pull requests"));
}
