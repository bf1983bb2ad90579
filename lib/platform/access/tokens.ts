import { hash } from "node:crypto";
import type { Actor } from "#core/command.ts";
import { newId, newSecret } from "#core/ids.ts";
import type { Services } from "#core/services.ts";
import type { DbClient } from "#platform/db/driver.ts";
import type { Prisma, Token, TokenKind } from "#platform/db/generated/client.ts";
import { loadActor } from "./users.ts";

const LINK_LIFE_MS = 24 * 3_600_000;

interface NewToken {
  userId: string;
  kind: TokenKind;
  label?: string;
  expiresAt?: Date;
}

export async function issueToken(tx: DbClient, fields: NewToken): Promise<{ id: string; token: string }> {
  const id = newId("tok");
  const token = `sb_${newSecret()}`;
  await tx.token.create({ data: { ...fields, id, hash: hash("sha256", token) } });
  return { id, token };
}

/**
 * Creates a one-time sign-in link. A link requested in Slack opens a separate page, which can link that Slack account
 * to the browser's user.
 */
export async function issueLink(tx: DbClient, baseUrl: string, userId: string, from?: "slack"): Promise<string> {
  const expiresAt = new Date(Date.now() + LINK_LIFE_MS);
  const { token } = await issueToken(tx, { userId, kind: "link", label: from, expiresAt });
  return `${baseUrl}/login${from ? `/${from}` : ""}?token=${token}`;
}

export function activeTokenFilter(kind?: TokenKind): Prisma.TokenWhereInput {
  return { kind, revokedAt: null, OR: [{ expiresAt: null }, { expiresAt: { gt: new Date() } }] };
}

export function matchingTokenFilter(token: string, kind: TokenKind): Prisma.TokenWhereInput {
  return { ...activeTokenFilter(kind), hash: hash("sha256", token) };
}

export async function authenticateToken(
  services: Services,
  token: string,
  kind: TokenKind = "api",
): Promise<Actor | undefined> {
  const where = { ...matchingTokenFilter(token, kind), user: { disabledAt: null } };
  const found = await services.db.token.findFirst({ where, select: { id: true, user: true } });
  return found ? { ...(await loadActor(services, found.user)), credential: { id: found.id } } : undefined;
}

/** Revokes the matching tokens, and returns those that were not already revoked. */
export function revokeTokens(tx: DbClient, where: Prisma.TokenWhereInput): Promise<Token[]> {
  return tx.token.updateManyAndReturn({ where: { ...where, revokedAt: null }, data: { revokedAt: new Date() } });
}

/** Consumes a sign-in link and returns its user's id. If two requests race, only one succeeds. */
export async function redeemLink(db: DbClient, token: string): Promise<string | undefined> {
  const [link] = await revokeTokens(db, matchingTokenFilter(token, "link"));
  return link?.userId;
}
