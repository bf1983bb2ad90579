import { z } from "zod";
import { command } from "#core/command.ts";
import { code, link } from "#core/text.ts";

export const whoami = command({
  name: "whoami",
  summary: "Show who you are, and on which server",
  input: z.strictObject({}),
  run: async ({ actor: { name, admin, grants }, urls }) => ({ name, admin, grants, server: urls.public }),
  text: ({ name, admin, grants, server }) => [
    ["You are ", code(name), " on ", link(server), "."],
    admin ? " You are an admin." : grants.length > 0 ? ` You hold ${grants.join(", ")}.` : "",
  ],
});
