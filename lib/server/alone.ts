import type { Actor, Context } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import type { Services } from "#core/services.ts";
import { authenticateToken } from "#platform/access/tokens.ts";
import { firstAdmin } from "#platform/access/users.ts";
import { invoke, type WithContext } from "#surfaces/cli/invoke.ts";
import { invocationOf, runInvocation } from "#surfaces/cli/terminal.ts";
import { boot } from "./boot.ts";
import { FEATURES } from "./features.ts";

async function localActor(services: Services): Promise<Actor> {
  const token = process.env.SWITCHBOARD_TOKEN?.trim();
  const actor = token ? await authenticateToken(services, token) : { ...(await firstAdmin(services.db)), local: true };
  if (!actor) throw new AppError("unauthenticated", "SWITCHBOARD_TOKEN is not a valid token.");
  return actor;
}

/** The answer to a prompt is a second command, which must use the node that the first one is holding. */
let current: Context | undefined;

const withTemporaryNode: WithContext = async (definition, use) => {
  if (current) return use(current);
  const { services, stop } = await boot({ alone: true, web: definition.startsRuns ?? false });
  try {
    current = { ...services, surface: "cli", actor: await localActor(services) };
    await use(current);
  } finally {
    current = undefined;
    await stop();
  }
};

/** Runs a command when no server is running, by booting a temporary node. Returns the exit code. */
export async function runAlone(argv: string[]): Promise<number> {
  return Number(
    await runInvocation(
      (invocation, emit) => invoke(FEATURES, invocation, withTemporaryNode, emit),
      invocationOf(argv),
    ),
  );
}
