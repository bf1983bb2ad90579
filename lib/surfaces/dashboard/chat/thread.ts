import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { ofType, type RunEvent } from "#core/events.ts";
import type { Text } from "#core/text.ts";
import { mayBeSecondPerson } from "#engine/gate/approvals/second-person.ts";
import { unseenFollowUps } from "#engine/runs/follow-ups.ts";
import { type RunView, toView, withRequesterAndChannel } from "#engine/runs/view.ts";
import { mayControl, visibleRuns } from "#platform/access/visibility.ts";
import type { Approval } from "#platform/db/generated/client.ts";
import { toEvent } from "#platform/record/read.ts";

type Answered = Pick<Approval, "id" | "kind" | "input" | "decidedBy"> & { decidedAt: string; note: string };

function toAnswered({ id, kind, input, status, decidedBy, decidedAt, createdAt, note }: Approval): Answered {
  const wordless = status === "allowed" ? "Approved." : kind === "plan" ? "Sent back." : "Declined.";
  return { id, kind, input, decidedBy, decidedAt: (decidedAt ?? createdAt).toISOString(), note: note ?? wordless };
}

export type Turn = { id: string; at: string } & (
  | {
      run: RunView;
      messages: (RunEvent<"message"> & { unseen: boolean; repeated?: boolean })[];
      /** The questions and plans that somebody answered. */
      answers: Answered[];
      /** What the model last wrote, if the run was stopped with no reply. */
      lastWords?: string;
      canControl: boolean;
      isSecondPerson: boolean;
    }
  | { command: string; reply: Text }
);

const PAGE_TURNS = 30;

export const chatThread = command({
  name: "dashboard.thread",
  summary: "Read a thread's latest turns",
  internal: true,
  input: z.strictObject({ thread: z.string(), before: z.iso.datetime().optional().catch(undefined) }),
  async run(context, { thread, before }) {
    const { db, actor } = context;
    const page = { orderBy: { createdAt: "desc" }, take: PAGE_TURNS + 1 } as const;
    const createdAt = { lt: before };
    const [runs, commands] = await Promise.all([
      db.run.findMany({
        where: { threadId: thread, parentId: null, createdAt, ...visibleRuns(actor) },
        include: {
          ...withRequesterAndChannel,
          approvals: { where: { kind: { not: "call" }, decidedBy: { not: null } }, orderBy: { id: "asc" } },
          events: {
            where: { type: { in: ["message", "delivered", "stop_requested", "handed_over"] } },
            orderBy: { seq: "asc" },
          },
        },
        ...page,
      }),
      db.chatCommand.findMany({ where: { userId: actor.id, chat: thread, createdAt }, ...page }),
    ]);
    const live = runs.find(({ endedAt }) => !endedAt);
    const isSecondPerson = live !== undefined && (await mayBeSecondPerson(db, actor, live));
    const handedTo = new Set(
      ofType(
        runs.flatMap(({ events }) => events.map((event) => toEvent(event))),
        "handed_over",
      ).map(({ run }) => run),
    );
    const cutShort = runs.filter(({ status, reply }) => status === "stopped" && !reply);
    const lastTexts = await Promise.all(
      cutShort.map(({ id }) => db.event.findFirst({ where: { runId: id, type: "text" }, orderBy: { seq: "desc" } })),
    );
    const turns: Turn[] = [
      ...runs.map((row) => {
        const events = row.events.map((event) => toEvent(event, { own: row.requesterId === actor.id }));
        const left = row.endedAt ? Object.values(unseenFollowUps(events, row.kind !== "attached")).flat() : [];
        const messages = ofType(events, "message")
          .filter(({ author }) => author)
          .map((message) => ({ ...message, unseen: left.includes(message) }));
        return {
          id: row.id,
          at: row.createdAt.toISOString(),
          run: toView(context, row),
          // A request that was handed over is already shown above the run that handed it.
          messages: handedTo.has(row.id)
            ? messages.map((message, index) => ({ ...message, repeated: index === 0 }))
            : messages,
          answers: row.approvals.map(toAnswered),
          lastWords: ofType(
            lastTexts.flatMap((text) => (text?.runId === row.id ? toEvent(text) : [])),
            "text",
          )[0]?.text,
          canControl: mayControl(actor, row),
          isSecondPerson: row === live && isSecondPerson,
        };
      }),
      ...commands.map(({ id, createdAt, text, reply }) => ({
        id,
        at: createdAt.toISOString(),
        command: text,
        reply: reply as Text,
      })),
    ].sort((a, b) => a.at.localeCompare(b.at));
    if (turns.length === 0) throw new AppError("not_found", `There is no thread ${thread}.`);
    return {
      turns: turns.slice(-PAGE_TURNS),
      earlier: turns.length > PAGE_TURNS ? turns.at(-PAGE_TURNS)?.at : undefined,
    };
  },
});
