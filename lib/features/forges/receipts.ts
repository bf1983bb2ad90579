// Makes each thing that happens on a forge count once, whether a webhook, a poll or both report it, on any node.
import { isAppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import type { Place, Post } from "#machine/git/forge-data.ts";
import type { DbClient } from "#platform/db/driver.ts";
import { transaction } from "#platform/db/transaction.ts";
import { postMarker, sanitizeMarkdown } from "./markdown.ts";
import { enqueueComment } from "./outbox.ts";
import type { HostedRepo } from "./repos.ts";

/** What came of an event. A forge shows it on the webhook's page. */
export type Handled = { run: string } | { queued: string } | { ignored: string } | { refused: string };

export interface Receipt {
  repo: string;
  place: Place;
  /** Several events that are handled together have a key each. */
  keys: string[];
  /** When it happened, if the order matters. */
  at?: Date;
}

/** Thrown by `act` to handle the event later, with nothing stored or posted. */
export class NotYet extends Error {}

const REPEATED = { ignored: "This was taken before." };

export function receiptKey({ forge, id }: HostedRepo, kind: string, ...parts: (string | number)[]): string {
  // The keys that 0.1.0 stored for GitHub do not name the forge.
  return [kind, forge.name === "github" ? id : `${forge.name}/${id}`, ...parts].join(":");
}

export const postKey = (hosted: HostedRepo, { kind, id }: Post): string => receiptKey(hosted, kind, id);

/** Returns false if any of the keys was stored before. */
export async function storeReceipt(db: DbClient, { repo, place, keys, at }: Receipt, runId?: string): Promise<boolean> {
  const data = keys.map((key) => ({ key, runId, repo, number: place.number, isPull: place.isPull, createdAt: at }));
  return (await db.forgeReceipt.createMany({ data, skipDuplicates: true })).count === keys.length;
}

export async function withoutReceipt<Item>(
  db: DbClient,
  items: Item[],
  keyOf: (item: Item) => string,
): Promise<Item[]> {
  if (items.length === 0) return [];
  const stored = await db.forgeReceipt.findMany({ where: { key: { in: items.map(keyOf) } }, select: { key: true } });
  const keys = new Set(stored.map(({ key }) => key));
  return items.filter((item) => !keys.has(keyOf(item)));
}

/**
 * Deletes old receipts, since nothing older than a week is delivered or polled. One stays while its run exists, because
 * it marks the thread as one that replies on a forge, and while its pull request is followed.
 */
async function deleteOldReceipts(db: DbClient): Promise<void> {
  await db.$executeRaw`DELETE FROM forge_receipts AS old WHERE "createdAt" < now() - interval '30 days' AND "runId" IS NULL
    AND NOT EXISTS (SELECT FROM pull_requests WHERE repo = old.repo AND number = old.number AND state <> 'merged')`;
}

/** Stores the receipt and posts the text, unless that has been done before. */
export function refuseOnce(services: Services, receipt: Receipt, text: string): Promise<Handled> {
  const [key = ""] = receipt.keys;
  const body = `${postMarker(key)}\n${sanitizeMarkdown(text)}`;
  return transaction(services, async (tx) => {
    if (!(await storeReceipt(tx, receipt))) return REPEATED;
    await enqueueComment(services, tx, { repo: receipt.repo, ...receipt.place, key, body });
    return { refused: text };
  });
}

/**
 * Runs `act` once for a receipt. It must call `claim` in the transaction that starts its run, and return that run's id.
 * If it throws an `AppError`, the message is posted as a comment.
 */
export async function handleOnce(
  services: Services,
  receipt: Receipt,
  act: (claim: (tx: DbClient, runId: string) => Promise<void>) => Promise<string>,
): Promise<Handled> {
  const { db } = services;
  if ((await withoutReceipt(db, receipt.keys, String)).length < receipt.keys.length) return REPEATED;
  await deleteOldReceipts(db);
  try {
    return {
      run: await act(async (tx, runId) => {
        if (!(await storeReceipt(tx, receipt, runId))) throw new NotYet();
      }),
    };
  } catch (error) {
    if (error instanceof NotYet) return REPEATED;
    if (!isAppError(error) || error.code === "unavailable") throw error;
    return refuseOnce(services, receipt, error.message);
  }
}
