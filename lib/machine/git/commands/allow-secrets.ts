import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code } from "#core/text.ts";
import { newestRunOf, threadField } from "#machine/egress/commands/allow.ts";
import { audit } from "#platform/access/audit.ts";
import { requireControl } from "#platform/access/visibility.ts";

const fingerprint = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^[0-9a-f]{12}$/, "expected the 12 letters and digits that the refusal gave");

export const allowSecrets = command({
  name: "secrets.allow",
  summary: "Let a thread push something that was mistaken for a secret",
  input: z.strictObject({
    thread: threadField,
    fingerprints: z.array(fingerprint).min(1).max(20).describe("The fingerprints that the refusal gave"),
  }),
  positional: ["thread", "fingerprints"],
  async run(context, { thread, fingerprints }) {
    const { db, actor } = context;
    requireControl(actor, await newestRunOf(context, thread), "allow a secret for");
    for (const wanted of fingerprints) {
      const data = { path: ["secrets"], array_contains: [wanted] };
      if ((await db.event.count({ where: { type: "tool_refused", run: { threadId: thread }, data } })) === 0)
        throw new AppError("not_found", `No push in this thread was refused because of ${wanted}.`);
    }
    await db.$transaction(async (tx) => {
      await tx.thread.update({ where: { id: thread }, data: { allowedSecrets: { push: fingerprints } } });
      await audit(tx, actor, "secrets.allow", { thread, fingerprints });
    });
    return { thread, fingerprints };
  },
  text: ({ thread }) => ["Thread ", code(thread), " may now push that. Ask the agent to push again."],
});
