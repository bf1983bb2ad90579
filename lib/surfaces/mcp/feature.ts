import { requireActor } from "#access/request-actor.ts";
import { feature, type Route } from "#core/feature.ts";

const mcpRoute: Route = async (services, request) => {
  const actor = await requireActor(services, request);
  const { serveMcp } = await import("./server.ts");
  return serveMcp({ ...services, actor, surface: "mcp" }, request);
};

export const mcp = feature({ routes: { mcp: mcpRoute } });
