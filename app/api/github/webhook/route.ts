import { route } from "#app/_server/route.ts";

export const POST = route("forgeWebhook");
