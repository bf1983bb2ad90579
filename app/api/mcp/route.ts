import { route } from "#app/_server/route.ts";

export const POST = route("mcp");
export const GET = route("mcp");
export const DELETE = route("mcp");
