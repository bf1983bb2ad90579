import { z } from "zod";
import { command } from "#core/command.ts";
import { DEMO_MODEL } from "#core/constants.ts";
import { programNameForUsers } from "#core/program.ts";
import { workingDefaultModel } from "#engine/models/status.ts";
import { toView, withRequesterAndChannel } from "#engine/runs/view.ts";
import { listVisibleRepos } from "#machine/git/repos.ts";
import { ERASED_USER } from "#platform/access/erased.ts";
import { visibleRuns } from "#platform/access/visibility.ts";

export const setup = command({
  name: "dashboard.setup",
  summary: "Say what is set up",
  internal: true,
  input: z.strictObject({}),
  async run(context) {
    const { db, actor, sandboxProblem } = context;
    const { variables } = context.config.current;
    const [repos, people, asked] = await Promise.all([
      listVisibleRepos(context),
      db.user.count({ where: { id: { not: ERASED_USER.id } } }),
      db.run.findFirst({
        where: { model: { not: DEMO_MODEL }, status: "succeeded", ...visibleRuns(actor) },
        select: { id: true },
      }),
    ]);
    // The demo runs only when the database is empty, so its runs are the oldest.
    const oldest = await db.run.findMany({
      where: visibleRuns(actor),
      orderBy: { id: "asc" },
      take: 2,
      include: withRequesterAndChannel,
    });
    return {
      sandboxProblem,
      model: await workingDefaultModel(context),
      repos: repos.length,
      people,
      asked: asked !== null,
      slack: Boolean(variables.SLACK_BOT_TOKEN),
      forge: context.forges.all().some((forge) => forge.credentialOf()),
      forgeNames: actor.admin ? context.forges.all().map(({ name }) => name) : [],
      demo: oldest.filter(({ model }) => model === DEMO_MODEL).map((row) => toView(context, row)),
    };
  },
});

export const programToType = command({
  name: "dashboard.program",
  summary: "Say what the viewer types to start the CLI",
  internal: true,
  input: z.strictObject({}),
  run: async (context) => ({ program: programNameForUsers(context) }),
});
