// The process behind bin/switchboard, for everything that a running server does not answer.

import { userOfToken } from "#access/tokens.ts";
import { firstAdmin } from "#access/users.ts";
import { lookUp } from "#chat/lookup.ts";
import type { Actor } from "#core/command.ts";
import { exitCodeOf, Fault } from "#core/errors.ts";
import { toFault } from "#core/http.ts";
import { logged } from "#core/log.ts";
import type { Db } from "#db/driver.ts";
import { invoke, programsOf, type WithContext } from "#surfaces/cli/invoke.ts";
import { converse } from "#surfaces/cli/terminal.ts";
import { boot } from "./boot.ts";
import { FEATURES } from "./features.ts";
import { start } from "./start.ts";

async function localActor(db: Db): Promise<Actor> {
  const token = process.env.SWITCHBOARD_TOKEN?.trim();
  const actor = token ? await userOfToken(db, token) : { ...(await firstAdmin(db)), local: true };
  if (!actor) throw new Fault("unauthenticated", "SWITCHBOARD_TOKEN is not a valid token.");
  return actor;
}

const alone: WithContext = async (definition, use) => {
  const { services, stop } = await boot({ alone: true, web: definition.startsRuns ?? false });
  try {
    await use({ ...services, surface: "cli", actor: await localActor(services.db) });
  } finally {
    await stop();
  }
};

async function main(argv: string[]): Promise<number> {
  if (argv.length === 1 && argv[0] === "start") return start();
  if (argv[0] === "start" && !argv.includes("--help"))
    throw new Fault("invalid", "start takes no options. Set PORT and HOST in the environment.");
  const program = lookUp(programsOf(FEATURES), argv);
  if (program) return program.found.run(program.rest);
  return Number(
    await converse((invocation, emit) => invoke(FEATURES, invocation, alone, emit), { argv, cwd: process.cwd() }),
  );
}

// The launcher was killed outright, and this process goes the same way.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.on("unhandledRejection", logged("unhandled rejection"));

const code = await main(process.argv.slice(2)).catch((error) => {
  const fault = toFault(error);
  console.error(fault.message);
  return exitCodeOf(fault);
});
process.stdout.write("", () => process.exit(code));
