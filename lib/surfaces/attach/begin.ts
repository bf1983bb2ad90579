import { hash } from "node:crypto";
import type { z } from "zod";
import type { Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { newSecret } from "#core/ids.ts";
import { programNameForUsers } from "#core/program.ts";
import { formatRunToken, parseRunToken } from "#core/run-token.ts";
import { submit } from "#engine/runs/submit.ts";
import { type RunView, toView } from "#engine/runs/view.ts";
import { visibleRuns } from "#platform/access/visibility.ts";
import { packageVersion } from "../http/version.ts";
import type { beginSchema } from "./protocol.ts";

export interface AttachedRun {
  run: RunView;
  /** A single-use token for joining this run. */
  ticket: string;
}

/** Parses a ticket. It has the format of a run token, so that any node can forward it to the node that owns the run. */
export function readTicket(ticket: string): { id: string; hash: string; credential?: { id: string } } {
  const { id = "", secret = "" } = parseRunToken(ticket) ?? {};
  const [, tokenId] = secret.split("~");
  return { id, hash: hash("sha256", secret), credential: tokenId ? { id: tokenId } : undefined };
}

/** Starts the thread's next run, with a terminal as its host. */
export async function beginRun(context: Context, input: z.output<typeof beginSchema>): Promise<AttachedRun> {
  const { target, harness, version, ...choices } = input;
  const ours = packageVersion(context.env);
  if (version !== ours)
    throw new AppError(
      "conflict",
      `The server is Switchboard ${ours}, and this is ${version}. Install ${ours} to attach.`,
    );
  const from = await context.db.run.findFirst({
    where: { AND: [{ OR: [{ id: target }, { threadId: target, parentId: null }] }, visibleRuns(context.actor)] },
    orderBy: { id: "desc" },
  });
  if (!from)
    throw new AppError(
      "not_found",
      `There is no run or thread ${target}. \`${programNameForUsers(context)} runs list\` shows yours.`,
    );

  // The terminal stays attached only while the user's token is valid. The stored hash covers the token's id, so a
  // client cannot omit it.
  const secret = `${newSecret()}~${context.actor.credential?.id ?? ""}`;
  const { run } = await submit(
    context,
    { ...choices, thread: from.threadId, text: "Attached from a terminal." },
    {
      ticket: hash("sha256", secret),
      harness: harness ? { value: harness, scope: "request" } : { value: from.harness, scope: from.harnessScope },
    },
  );
  return { run: toView(context, run), ticket: formatRunToken(run.id, 1, secret) };
}
