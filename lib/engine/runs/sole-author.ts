import { AppError } from "#core/errors.ts";
import { listAuthors } from "#platform/record/authors.ts";
import type { AttemptContext } from "./hooks.ts";

/** Refuses to use something of the requester's own once anyone else has steered the run, and so could ask for it. */
export async function requireSoleAuthor({ db, run }: AttemptContext, what: string): Promise<void> {
  const { name } = run.requester;
  const other = (await listAuthors(db, run.id)).find((author) => author !== name);
  if (other) throw new AppError("forbidden", `${other} has written to this run, so it may not use ${name}'s ${what}.`);
}
