import { hash } from "node:crypto";
import type { Actor } from "#core/command.ts";
import { newId, newSecret } from "#core/ids.ts";
import type { Tx } from "#db/driver.ts";
import type { Prisma, TokenKind } from "#db/generated/client.ts";
import { toActor } from "./users.ts";

const LINK_LIFE_MS = 24 * 3_600_000;

interface NewToken {
  userId: string;
  kind: TokenKind;
  label?: string;
  expiresAt?: Date;
}

export async function issueToken(tx: Tx, fields: NewToken): Promise<{ id: string; token: string }> {
  const id = newId("tok");
  const token = `sb_${newSecret()}`;
  await tx.token.create({ data: { ...fields, id, hash: hash("sha256", token) } });
  return { id, token };
}

export async function issueLink(tx: Tx, baseUrl: string, userId: string): Promise<string> {
  const { token } = await issueToken(tx, { userId, kind: "link", expiresAt: new Date(Date.now() + LINK_LIFE_MS) });
  return `${baseUrl}/login?token=${token}`;
}

function usable(token: string, kind: TokenKind): Prisma.TokenWhereInput {
  return {
    hash: hash("sha256", token),
    kind,
    revokedAt: null,
    OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }],
  };
}

export async function userOfToken(db: Tx, token: string): Promise<Actor | undefined> {
  const user = await db.user.findFirst({ where: { tokens: { some: usable(token, "api") } } });
  return user ? toActor(user) : undefined;
}

/** Uses a link up, and answers whose it was. Of two racing uses, one wins. */
export async function redeemLink(db: Tx, token: string): Promise<string | undefined> {
  const [link] = await db.token.updateManyAndReturn({ where: usable(token, "link"), data: { revokedAt: new Date() } });
  return link?.userId;
}
