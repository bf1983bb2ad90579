// The process that bin/switchboard starts for anything that it cannot send to a running server.

import { AppError, exitCodeOf } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import { matchCommand } from "#features/chat/lookup.ts";
import { wantsHelp } from "#surfaces/cli/options.ts";
import { PROGRAMS } from "#surfaces/cli/programs.ts";
import { changesLogin } from "#surfaces/cli/stored-login.ts";

/** Imports the server's code only when needed, because client programs such as `attach` do not use it. */
async function main(argv: string[]): Promise<number> {
  if (argv.length === 1 && argv[0] === "start") return (await import("./start.ts")).start();
  if (argv[0] === "start" && !wantsHelp(argv))
    throw new AppError("invalid", "start takes no options. Set PORT and HOST in the environment.");
  if (argv[0] === "login" && changesLogin(argv)) return (await import("#surfaces/cli/login.ts")).logIn(argv.slice(1));
  const program = matchCommand(PROGRAMS, argv);
  return program ? program.found.run(program.rest) : (await import("./alone.ts")).runAlone(argv);
}

// A disconnect means that the launcher was killed, so this process must not outlive it.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.on("unhandledRejection", logError("unhandled rejection"));

const code = await main(process.argv.slice(2)).catch((error) => {
  const appError = toAppError(error);
  console.error(appError.message);
  return exitCodeOf(appError);
});
process.stdout.write("", () => process.exit(code));
