import { dirname, join } from "node:path";
import { cliCommand } from "#core/program.ts";
import type { Services } from "#core/services.ts";
import { defaultModelId } from "#engine/models/providers.ts";
import { systemOf } from "#machine/sandbox/system.ts";
import { issueLink } from "#platform/access/tokens.ts";
import { firstAdmin } from "#platform/access/users.ts";
import { boot } from "./boot.ts";

async function greet(services: Services): Promise<void> {
  const { db, env, urls, sandboxProblem, demo } = services;
  const { problem } = systemOf(services);
  const admin = await firstAdmin(db);
  // A server's output often ends up in a log, so a link is printed only until one has been used.
  const hasSignedIn = await db.token.findFirst({ where: { userId: admin.id, kind: "link", revokedAt: { not: null } } });
  const lines = [
    `Switchboard is ready at ${urls.public}`,
    hasSignedIn
      ? `For a sign-in link, run ${cliCommand("login")}.`
      : `Sign in as ${admin.name}, once, with ${await issueLink(db, urls.public, admin.id)}`,
    demo.model &&
      !defaultModelId(services.config.current) &&
      `No model is set up, so a demo is playing on a scripted one, and it has a question for you. A provider's key goes in ${join(dirname(env.configFile), ".env.local")}.`,
    sandboxProblem ?? (problem && `Agents cannot install system packages. ${problem.cause} ${problem.cure}`),
  ];
  console.log(lines.filter(Boolean).join("\n"));
}

/** `switchboard start`: serves until it is told to stop, then hands its runs over. */
export async function start(): Promise<number> {
  // Once its reader is gone, a write fails. Next would log that uncaught error to the same stream, for ever.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const { services, stop } = await boot({ alone: false, web: true });
  const signalled = new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
  });
  await greet(services);
  await signalled;
  await stop();
  return 0;
}
