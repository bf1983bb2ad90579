import { z } from "zod";
import { type Context, command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { invalidInput } from "#core/input.ts";
import { bold, code, lines, link, listText, type Text } from "#core/text.ts";
import { INBOX_CHANGED } from "#features/inbox/topics.ts";
import { audit } from "#platform/access/audit.ts";
import { ACCESS_CHANGED } from "#platform/access/changes.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { openToShares } from "#platform/access/shares.ts";
import { findUsersNamed, loadActor, userName } from "#platform/access/users.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import type { User } from "#platform/db/generated/client.ts";
import { transaction } from "#platform/db/transaction.ts";
import { findThreads } from "./find.ts";
import { getManagedThread, getThread, type SharedThread, type ThreadView, threadField, viewThread } from "./members.ts";
import { MAX_TITLE_CHARACTERS, toTitle } from "./title.ts";

const MAX_SHARES = 50;

const withPerson = z.strictObject({
  id: threadField,
  person: z
    .string()
    .overwrite((name) => name.trim().replace(/^@/, ""))
    .pipe(userName)
    .describe("A teammate's user name"),
});

function threadText({ title, url, owner, sharedWith }: ThreadView): Text {
  const shared = sharedWith.length > 0 ? `, and is shared with ${sharedWith.join(", ")}` : "";
  return lines([bold(title), `It belongs to ${owner}${shared}.`, link(url)]);
}

const badPerson = (message: string): AppError => invalidInput([{ path: ["person"], message }]);

async function getPerson({ db }: Context, name: string): Promise<User> {
  return (await findUsersNamed(db, [name], "person"))[0] as User;
}

/** A share gives no access to a repo or a private channel, and must not show the sharer what they could not see. */
async function requireShareable(context: Context, thread: SharedThread, person: User): Promise<void> {
  const { id, channel, otherRepos } = thread;
  const { db, actor } = context;
  const [all, visible] = await Promise.all([
    db.run.count({ where: { threadId: id } }),
    db.run.count({ where: { threadId: id, ...visibleRuns(actor) } }),
  ]);
  if (visible < all)
    throw new AppError("forbidden", "This thread has runs that you cannot see, so only an admin may share it.");
  const teammate = await loadActor(context, person);
  const closed = [thread, ...otherRepos].find(({ repo }) => repo && !mayUseRepo(teammate, repo, "read", channel?.id));
  if (closed) throw badPerson(`${person.name} may not read ${closed.repo}. An admin can give them access`);
  if (!person.admin && !(await db.thread.count({ where: { id, ...openToShares(person.id) } })))
    throw badPerson(`#${channel?.name} is private, and ${person.name} is not in it`);
}

async function share(context: Context, input: z.output<typeof withPerson>, isHandOver: boolean): Promise<ThreadView> {
  const { id: threadId } = input;
  const thread = await getManagedThread(context, threadId);
  const person = await getPerson(context, input.person);
  await requireShareable(context, thread, person);
  if (thread.shares.length >= MAX_SHARES && !thread.shares.some(({ userId }) => userId === person.id))
    throw new AppError("conflict", `A thread can be shared with ${MAX_SHARES} people. Use a channel for more.`);

  await transaction(context, async (tx) => {
    await tx.$executeRaw`SELECT 1 FROM threads WHERE id = ${threadId} FOR NO KEY UPDATE`;
    const data = [thread.firstRun.requesterId, person.id].map((userId) => ({ threadId, userId }));
    await tx.threadShare.createMany({ data, skipDuplicates: true });
    if (isHandOver && person.id !== thread.owner.id) {
      await tx.threadShare.updateMany({ where: { threadId }, data: { handedAt: null } });
      await tx.threadShare.updateMany({ where: { threadId, userId: person.id }, data: { handedAt: new Date() } });
    }
    const action = isHandOver ? "threads.hand" : "threads.share";
    await audit(tx, context.actor, action, { thread: threadId, person: person.name });
    tx.publish(ACCESS_CHANGED);
    tx.publish(INBOX_CHANGED);
  });
  return viewThread(context, threadId);
}

export const listThreads = command({
  name: "threads.list",
  summary: "List or search your threads, newest first",
  input: z.strictObject({
    text: z.string().optional().describe("Only threads that hold all of these words"),
    cursor: z.iso.datetime().optional().describe("The `next` of the page before"),
  }),
  positional: ["text"],
  // The titles come from private threads too.
  secret: true,
  async run(context, { text, cursor }) {
    const { threads, next = null } = await findThreads(context, { text, before: cursor, all: true });
    return { threads: threads.filter(({ status }) => status !== null), next };
  },
  table: ({ threads }) => threads.map(({ id, status, at, title }) => ({ id, status, asked: at, title })),
  text: ({ threads, next }) => [
    listText(threads, "No threads.", ({ id, status, title }) => [code(id), ` ${status}: ${title}`]),
    next ? ["\nFor more, add ", code(`--cursor ${next}`)] : "",
  ],
});

export const showThread = command({
  name: "threads.get",
  summary: "Show a thread's title, and who it is shared with",
  input: z.strictObject({ id: threadField }),
  positional: ["id"],
  run: (context, { id }) => viewThread(context, id),
  text: threadText,
});

export const renameThread = command({
  name: "threads.rename",
  summary: "Change a thread's title",
  input: z.strictObject({
    id: threadField,
    title: z
      .string()
      .trim()
      .min(1, "give it a title")
      .max(MAX_TITLE_CHARACTERS, `use at most ${MAX_TITLE_CHARACTERS} characters`),
  }),
  positional: ["id", "title"],
  async run(context, { id, title }) {
    await getManagedThread(context, id);
    await context.db.thread.update({ where: { id }, data: { title: toTitle(title) } });
    return viewThread(context, id);
  },
  text: threadText,
});

export const shareThread = command({
  name: "threads.share",
  summary: "Let a teammate see a thread, and steer it under their own name",
  input: withPerson,
  positional: ["id", "person"],
  run: (context, input) => share(context, input, false),
  text: threadText,
});

export const handThread = command({
  name: "threads.hand",
  summary: "Hand a thread to a teammate, who is then told when it needs someone",
  input: withPerson,
  positional: ["id", "person"],
  run: (context, input) => share(context, input, true),
  text: threadText,
});

export const unshareThread = command({
  name: "threads.unshare",
  summary: "Take a teammate, or yourself, out of a shared thread",
  input: withPerson,
  positional: ["id", "person"],
  async run(context, { id, person: name }) {
    const { actor } = context;
    const thread = await (name === actor.name ? getThread : getManagedThread)(context, id);
    const { id: userId } = await getPerson(context, name);
    if (userId === thread.firstRun.requesterId) throw badPerson(`${name} began this thread, and stays in it`);
    await transaction(context, async (tx) => {
      const { count } = await tx.threadShare.deleteMany({ where: { threadId: id, userId } });
      if (count === 0) throw badPerson(`this thread is not shared with ${name}`);
      await audit(tx, actor, "threads.unshare", { thread: id, person: name });
      tx.publish(ACCESS_CHANGED);
      tx.publish(INBOX_CHANGED);
    });
    return { id, person: name };
  },
  text: ({ person }) => `The thread is no longer shared with ${person}.`,
});
