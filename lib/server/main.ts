// The process behind bin/switchboard, for everything that a running server does not answer.

import { AppError, exitCodeOf } from "#core/errors.ts";
import { toAppError } from "#core/http.ts";
import { logError } from "#core/log.ts";
import { matchCommand } from "#features/chat/lookup.ts";
import { wantsHelp } from "#surfaces/cli/options.ts";
import { PROGRAMS } from "#surfaces/cli/programs.ts";

/** The server's code is loaded last, as a program needs none of it. */
async function main(argv: string[]): Promise<number> {
  if (argv.length === 1 && argv[0] === "start") return (await import("./start.ts")).start();
  if (argv[0] === "start" && !wantsHelp(argv))
    throw new AppError("invalid", "start takes no options. Set PORT and HOST in the environment.");
  const program = matchCommand(PROGRAMS, argv);
  return program ? program.found.run(program.rest) : (await import("./alone.ts")).runAlone(argv);
}

// The launcher was killed outright, and this process goes the same way.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
process.on("unhandledRejection", logError("unhandled rejection"));

const code = await main(process.argv.slice(2)).catch((error) => {
  const fault = toAppError(error);
  console.error(fault.message);
  return exitCodeOf(fault);
});
process.stdout.write("", () => process.exit(code));
