import { z } from "zod";
import { command } from "#core/command.ts";
import { code, lines } from "#core/text.ts";
import { requireAdmin } from "../users.ts";

export const listAudit = command({
  name: "audit.list",
  summary: "List who changed what, newest first (admins only)",
  input: z.strictObject({
    actor: z.string().trim().optional().describe("Only this person's changes"),
    action: z.string().trim().optional().describe("Only actions that start with this, such as config"),
    before: z.int32().positive().optional().describe("Only entries older than this id"),
    limit: z.int().min(1).max(500).default(50),
  }),
  // The output names private channels and quotes users' instructions.
  secret: true,
  async run(context, { actor, action, before, limit }) {
    requireAdmin(context.actor, "read the audit log");
    const rows = await context.db.audit.findMany({
      where: { actor, action: { startsWith: action }, id: { lt: before } },
      orderBy: { id: "desc" },
      take: limit + 1,
    });
    const entries = rows.slice(0, limit).map((row) => ({ ...row, at: row.at.toISOString() }));
    return { entries, before: rows.length > limit ? (entries.at(-1)?.id ?? null) : null };
  },
  text: ({ entries, before }) =>
    entries.length === 0
      ? "There are no entries."
      : lines([
          ...entries.map(({ at, actor, action, detail }) => [
            `${at.slice(0, 19)}Z ${actor} `,
            code(action),
            ` ${JSON.stringify(detail)}`,
          ]),
          ...(before ? [["For older ones, add ", code(`--before ${before}`), "."]] : []),
        ]),
});
