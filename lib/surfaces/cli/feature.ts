import { z } from "zod";
import { readCommand } from "#core/command-body.ts";
import { feature, type Route } from "#core/feature.ts";
import { parseInput, requireWithinInputLimit } from "#core/input.ts";
import { streamJsonLines } from "#core/streamed.ts";
import { checkWordLimit } from "#features/chat/split-words.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { invoke, type WithContext } from "./invoke.ts";

const invocation = z.object({
  argv: z.array(z.string()),
  cwd: z.string().optional(),
  program: z.string().max(4096).optional(),
  attachments: z.array(z.object({ name: z.string(), mime: z.string(), data: z.string() })).optional(),
  stdin: z.string().optional(),
  interactive: z.boolean().optional(),
  columns: z.int().min(1).optional(),
  checkout: z.array(z.string().max(4096)).max(100).optional(),
});

const cliRoute: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const input = parseInput(invocation, await readCommand(request));
  checkWordLimit(input.argv.length);
  requireWithinInputLimit(input.argv.join("").length);
  const withContext: WithContext = (_definition, use) =>
    use({ ...services, actor, surface: "cli", signal: request.signal });
  return streamJsonLines((send) => invoke(services.features, input, withContext, send));
};

export const cli = feature({ routes: { cli: cliRoute } });
