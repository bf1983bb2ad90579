import { z } from "zod";
import { command } from "#core/command.ts";
import { code } from "#core/text.ts";
import { audit } from "../audit.ts";
import { issueToken } from "../tokens.ts";
import { selfOrNamed, userName } from "../users.ts";

export const createToken = command({
  name: "tokens.create",
  summary: "Create an API token, which is shown once",
  input: z.strictObject({
    user: userName.optional().describe("Someone else, if you are an admin"),
    label: z.string().trim().max(100).optional().describe("What it is for"),
  }),
  secret: true,
  run: ({ db, actor }, input) =>
    db.$transaction(async (tx) => {
      const user = await selfOrNamed(tx, actor, input.user);
      const { id, token } = await issueToken(tx, { userId: user.id, kind: "api", label: input.label });
      await audit(tx, actor, "tokens.create", { id, user: user.name });
      return { id, user: user.name, token };
    }),
  text: ({ token }) => code(token),
});
