import { execute, publicCommands } from "#core/command.ts";
import { readCommand } from "#core/command-body.ts";
import { AppError } from "#core/errors.ts";
import { feature, type Route } from "#core/feature.ts";
import { didYouMean } from "#core/suggest.ts";
import { requireActor } from "#platform/access/request-actor.ts";
import { openApi } from "./openapi.ts";
import { checkSignIn, signInRoutes } from "./sign-in/routes.ts";

/** `POST /api/<command>`. */
const commandRoute: Route = async (services, request, { command: name = "" }) => {
  const actor = await requireActor(services, request);
  const commands = publicCommands(services);
  const definition = commands.find((candidate) => candidate.name === name);
  if (!definition) {
    const names = commands.map((candidate) => candidate.name);
    throw new AppError("not_found", `There is no command ${name}${didYouMean(name, names)}`);
  }
  const input = await readCommand(request);
  return Response.json(
    await execute({ ...services, actor, surface: "http", signal: request.signal }, definition, input),
  );
};

const healthRoute: Route = async ({ sql, health }) => {
  const reason = health.problem;
  if (reason) throw new AppError("unavailable", reason);
  await sql.query("SELECT 1").catch(() => {
    throw new AppError("unavailable", "The database does not answer.");
  });
  return Response.json({ ok: true });
};

const openapi: Route = async (services, request) => {
  await requireActor(services, request);
  return Response.json(await openApi(services));
};

export const http = feature({
  routes: { command: commandRoute, health: healthRoute, openapi, ...signInRoutes },
  checks: checkSignIn,
});
