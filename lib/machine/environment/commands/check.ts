import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { lines } from "#core/text.ts";
import { mayUseRepo } from "#platform/access/repo-rights.ts";
import { repoName } from "#platform/config/blocks/repos.ts";
import { checkEnvironment } from "../check.ts";
import { getListedRepo, openDefaultBranch, viewBuild } from "./show.ts";

const VERDICTS = {
  building: "is being built. `repos show` says how it went.",
  ready: "is ready.",
  incomplete: "is incomplete. Runs go on without what is missing.",
  failed: "cannot be built, so its runs fail.",
};

export const checkRepo = command({
  name: "repos.check",
  summary: "Build a repo's environment again, start its services, and show the log",
  input: z.strictObject({
    name: repoName,
    background: z.boolean().default(false).describe("Return at once, without waiting for the build"),
  }),
  positional: ["name"],
  async run(context, { name, background }) {
    const repo = await getListedRepo(context, name);
    if (!mayUseRepo(context.actor, name, "write"))
      throw new AppError("forbidden", `Checking ${name} needs write access to it. Ask an admin.`);
    if (context.sandboxProblem) throw new AppError("setup", context.sandboxProblem);
    const mirror = await openDefaultBranch(context, repo);
    const checking = checkEnvironment(context, mirror, context.actor, background ? undefined : context.progress);
    // With no server running, this process is the only one that could build it.
    if (!background || context.alone) await checking;
    const { status = "building", log = "", problems = [] } = viewBuild(context, repo) ?? {};
    return { name, status, log, problems };
  },
  text: ({ name, status, log, problems }) =>
    lines([log, `The environment of ${name} ${VERDICTS[status]}`, ...problems]),
  failed: ({ status }) => status === "failed" || status === "incomplete",
});
