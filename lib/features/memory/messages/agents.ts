import { AppError } from "#core/errors.ts";
import { headline } from "#core/text.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { type Address, PERSON, RUNS, THREAD } from "../caller.ts";

/** The built-in group of a user's runs and all their clients. */
export const EVERYONE = "all";

export const addressKey = ({ userId, agent }: Omit<Address, "name">): string => `${userId}/${agent}`;

const namedAddress = (userId: string, agent: string): Address => ({ userId, agent, name: agent });

export const personAddress = (userId: string): Address => namedAddress(userId, PERSON);

/** Lists the user's clients that have a grant. A client without one cannot read anything, including messages. */
async function clientsOf(db: DbClient, userId: string): Promise<Address[]> {
  const clients = await db.memoryClient.findMany({ where: { userId, grants: { some: {} } }, orderBy: { id: "asc" } });
  return clients.map(({ id, name }) => ({ userId, agent: id, name }));
}

/** Finds one of the user's agents by its name or id, or by the id of a run or thread. */
export async function findOwnAgent(db: DbClient, userId: string, reference: string): Promise<Address | undefined> {
  if (reference === RUNS || reference === PERSON) return namedAddress(userId, reference);
  const client = (await clientsOf(db, userId)).find(
    ({ agent, name }) => agent === reference || name === reference.toLowerCase(),
  );
  if (client) return client;
  const OR = [{ id: reference }, { threadId: reference.replace(THREAD, "") }];
  const run = await db.run.findFirst({ where: { requesterId: userId, OR }, select: { threadId: true } });
  return run ? namedAddress(userId, THREAD + run.threadId) : undefined;
}

export const agentNotFound = (reference: string): AppError =>
  new AppError(
    "not_found",
    `There is no agent ${reference}. Use ${RUNS}, a live thread or a client that holds a grant.`,
  );

/**
 * Like `findOwnAgent`, but also accepts another user's agent as `<person>/<agent>`. A user's name alone means their
 * runs.
 */
export async function getAgent(db: DbClient, userId: string, reference: string): Promise<Address> {
  const ownAgent = await findOwnAgent(db, userId, reference);
  if (ownAgent) return ownAgent;
  const [name = "", agent = RUNS] = reference.replace(/^@/, "").split("/");
  const other = await db.user.findUnique({ where: { name: name.toLowerCase() } });
  const otherAgent = other && (await findOwnAgent(db, other.id, agent));
  if (!otherAgent) throw agentNotFound(reference);
  return otherAgent;
}

export async function membersOf(db: DbClient, userId: string, groupId: string): Promise<Address[]> {
  if (groupId === EVERYONE) return [namedAddress(userId, RUNS), ...(await clientsOf(db, userId))];
  const group = await db.proposal.findFirst({ where: { id: groupId, userId, kind: "create" } });
  if (!group) throw new AppError("not_found", `There is no group ${groupId}.`);
  if (!group.approved) throw new AppError("forbidden", `The owner has not approved the group ${groupId}.`);
  const members = await Promise.all(group.members.map((member) => findOwnAgent(db, userId, member)));
  return members.filter((member) => member !== undefined);
}

/** Returns a function that formats agent names for a reader. Another user's agent is prefixed with that user's name. */
export async function loadAgentNamer(
  db: DbClient,
  readerId: string,
  named: readonly Address[],
): Promise<(address: Address) => string> {
  const ids = named.map(({ userId }) => userId).filter((id) => id !== readerId);
  const others = ids.length > 0 ? await db.user.findMany({ where: { id: { in: ids } } }) : [];
  return ({ userId, name }) =>
    userId === readerId ? name : `${others.find(({ id }) => id === userId)?.name ?? "someone"}/${name}`;
}

/** Whether a run's requester has another agent to write to: a client, another live thread, or one that has written. */
export async function hasCorrespondent(db: DbClient, userId: string, threadId: string): Promise<boolean> {
  const select = { id: true };
  const found = await Promise.all([
    db.memoryClient.findFirst({ where: { userId, grants: { some: {} } }, select }),
    db.run.findFirst({
      where: { requesterId: userId, threadId: { not: threadId }, parentId: null, endedAt: null },
      select,
    }),
    db.delivery.findFirst({ where: { userId }, select }),
  ]);
  return found.some(Boolean);
}

const MAX_LISTED = 20;

/**
 * Lists the agents, groups and conversations that an agent can write to. It includes no message text and no other
 * thread's request.
 */
export async function loadAgentDirectory(db: DbClient, self: Address): Promise<object> {
  const { userId, agent } = self;
  const mine = { userId, agent };
  const [clients, live, groups, conversations] = await Promise.all([
    clientsOf(db, userId),
    db.run.findMany({ where: { requesterId: userId, parentId: null, endedAt: null }, take: MAX_LISTED }),
    db.proposal.findMany({
      where: { userId, kind: "create", approved: true },
      orderBy: { id: "desc" },
      take: MAX_LISTED,
    }),
    db.agentConversation.findMany({
      where: { messages: { some: { OR: [mine, { deliveries: { some: { ...mine, status: "delivered" } } }] } } },
      include: { messages: { where: mine, orderBy: { id: "desc" }, take: 1, include: { deliveries: true } } },
      orderBy: { updatedAt: "desc" },
      take: MAX_LISTED,
    }),
  ]);
  const nameOf = await loadAgentNamer(
    db,
    userId,
    conversations.flatMap(({ messages }) => messages[0]?.deliveries ?? []),
  );
  const agents = [
    { name: RUNS, about: "A live run in Switchboard, or else the next" },
    ...live.map((run) => ({ name: THREAD + run.threadId, about: `A live ${run.agent} run` })),
    ...clients.map(({ name }) => ({ name, about: "A paired client" })),
  ];
  return {
    you: self.name,
    agents: agents.filter(({ name }) => name !== self.name),
    groups: [
      { group_id: EVERYONE, about: `${RUNS} and every client` },
      ...groups.map(({ id, text }) => ({ group_id: id, about: headline(text, 200) })),
    ],
    conversations: conversations.map(({ id, allowance, messages: [last] }) => ({
      conversation_id: id,
      messages_left: allowance,
      your_last_receipts: last?.deliveries.map((delivery) => ({ to: nameOf(delivery), status: delivery.status })),
    })),
  };
}
