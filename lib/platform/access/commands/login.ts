import { z } from "zod";
import { command } from "#core/command.ts";
import { code, link } from "#core/text.ts";
import { audit } from "../audit.ts";
import { issueLink, matchingTokenFilter } from "../tokens.ts";
import { resolveCredentialOwner, userName } from "../users.ts";

export const login = command({
  name: "login",
  summary: "Get a one-time link that signs a browser in",
  input: z.strictObject({ user: userName.optional().describe("Someone else, if you are an admin") }),
  secret: true,
  run: ({ db, actor, urls, surface }, input) =>
    db.$transaction(async (tx) => {
      const user = await resolveCredentialOwner(tx, actor, input.user);
      await audit(tx, actor, "login", { user: user.name });
      const from = surface === "slack" && user.id === actor.id ? surface : undefined;
      return { user: user.name, link: await issueLink(tx, urls.public, user.id, from) };
    }),
  text: (result) => ["This link signs ", code(result.user), " in once: ", link(result.link)],
});

export const linkOwner = command({
  name: "login.owner",
  summary: "Say whom a sign-in link would sign in, if it still works",
  internal: true,
  input: z.strictObject({ token: z.string().max(200) }),
  async run({ db }, { token }) {
    const found = await db.token.findFirst({ where: matchingTokenFilter(token, "link"), include: { user: true } });
    return { name: found?.user.name };
  },
});
