import type { Actor } from "#core/command.ts";
import type { Services } from "#core/services.ts";
import { webOrigins } from "./address.ts";

/** Returns the noreply address that GitHub credits to the user's linked account, or undefined if they have none. */
export async function authorEmail({ db, config }: Services, user: Actor): Promise<string | undefined> {
  const identity = await db.identity.findFirst({ where: { provider: "github", userId: user.id } });
  const name = (identity?.label ?? user.name).replace(/@.*|[^\w-]/g, "") || "user";
  return identity ? `${identity.subject}+${name}@users.noreply.${webOrigins(config.current)[0].hostname}` : undefined;
}
