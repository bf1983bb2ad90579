import { isIP } from "node:net";
import { z } from "zod";
import { type Context, command, hasGrant } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { audit } from "#platform/access/audit.ts";
import { type RunAccess, requireControl, visibleRuns } from "#platform/access/visibility.ts";
import { hostPattern } from "#platform/config/blocks/egress.ts";
import { isPublic, parseEntry } from "../hosts.ts";

export const threadField = z.string().trim().min(1).max(200).describe("The thread's id");

/** Returns the thread's newest run. A thread that the user cannot access is reported as not found. */
export async function newestRunOf({ db, actor }: Context, threadId: string): Promise<RunAccess> {
  const run = await db.run.findFirst({
    where: { threadId, ...visibleRuns(actor) },
    orderBy: { id: "desc" },
    select: { requesterId: true, threadId: true, repo: true, channelId: true, preset: true },
  });
  if (!run) throw new AppError("not_found", `There is no thread ${threadId} that you can see.`);
  return run;
}

export const allowHost = command({
  name: "egress.allow",
  summary: "Let a thread reach a host",
  input: z.strictObject({
    thread: threadField,
    host: hostPattern.refine((host) => !/[*/]/.test(host), "name one host; wildcards and ranges go in config.yaml"),
  }),
  positional: ["thread", "host"],
  async run(context, { thread, host }) {
    const { db, actor } = context;
    requireControl(actor, await newestRunOf(context, thread), "allow a host for");
    const { name } = parseEntry(host);
    if ((name === "localhost" || (isIP(name) && !isPublic(name))) && !hasGrant(actor, "config:write"))
      throw new AppError("forbidden", `${host} is a private address. Allowing one needs the config:write grant.`);
    await db.$transaction(async (tx) => {
      const { count } = await tx.allowedHost.createMany({ data: { threadId: thread, host }, skipDuplicates: true });
      if (count > 0) await audit(tx, actor, "egress.allow", { thread, host });
    });
    return { thread, host };
  },
  text: ({ thread, host }) => ["Thread ", code(thread), " may now reach ", code(host), "."],
});
