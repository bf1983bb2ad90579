import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { feature } from "#core/feature.ts";
import { INBOX_LABELS, isWaiting } from "#core/inbox.ts";
import { code, listText } from "#core/text.ts";
import { listInbox } from "./items.ts";
import { INBOX_CHANGED } from "./topics.ts";

const showInbox = command({
  name: "inbox.show",
  summary: "List what needs you: questions, plans, held calls, failed runs and pull requests that are ready",
  input: z.strictObject({}),
  run: async ({ db, actor }) => ({ items: await listInbox(db, actor) }),
  text: ({ items }) =>
    listText(items, "Nothing needs you.", ({ id, kind, title, text }) => [
      code(id),
      ` ${INBOX_LABELS[kind]}, in "${title}": ${text}`,
    ]),
  table: ({ items }) => items.map(({ id, kind, text }) => ({ id, kind: INBOX_LABELS[kind], about: text })),
});

const dismissItem = command({
  name: "inbox.dismiss",
  summary: "Take a failed run, a hand-over or a pull request out of your inbox",
  input: z.strictObject({ id: z.string().trim().min(1).max(300).describe("The item's id, from `inbox show`") }),
  positional: ["id"],
  async run({ db, actor, bus }, { id }) {
    const item = (await listInbox(db, actor)).find((candidate) => candidate.id === id);
    const mark = { userId: actor.id, item: id };
    if (!item && !(await db.inboxDismissal.count({ where: mark })))
      throw new AppError("not_found", `There is no ${id} in your inbox.`);
    if (item && isWaiting(item.kind))
      throw new AppError(
        "invalid",
        `A run is waiting for ${id}. Answer it, or refuse it with \`approvals deny ${id}\`.`,
      );
    if (item) await db.inboxDismissal.createMany({ data: { ...mark, runId: item.run }, skipDuplicates: true });
    bus.publish(INBOX_CHANGED);
    return { id };
  },
  text: ({ id }) => ["Dismissed ", code(id), "."],
});

export const inbox = feature({ commands: [showInbox, dismissItem] });
