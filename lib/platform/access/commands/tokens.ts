import { z } from "zod";
import { command } from "#core/command.ts";
import { AppError } from "#core/errors.ts";
import { code, lines } from "#core/text.ts";
import { audit } from "../audit.ts";
import { announceAccessChange } from "../changes.ts";
import { parseDurationMs } from "../duration.ts";
import { activeTokenFilter, issueToken, revokeTokens } from "../tokens.ts";
import { requireAdmin, resolveCredentialOwner, userName } from "../users.ts";

const user = userName.optional().describe("Someone else, if you are an admin");

export const createToken = command({
  name: "tokens.create",
  summary: "Create an API token, which is shown once",
  input: z.strictObject({
    user,
    label: z.string().trim().max(100).optional().describe("What it is for"),
    expires: z
      .string()
      .trim()
      .toLowerCase()
      .refine(
        (lifetime) => lifetime === "never" || parseDurationMs(lifetime),
        "expected a length of time such as 12h or 30d, or never",
      )
      .default("90d")
      .describe("How long it lasts, such as 12h, 30d or never"),
  }),
  secret: true,
  run: ({ db, actor }, input) =>
    db.$transaction(async (tx) => {
      const owner = await resolveCredentialOwner(tx, actor, input.user);
      const lifetime = parseDurationMs(input.expires);
      const expiresAt = lifetime === undefined ? undefined : new Date(Date.now() + lifetime);
      const { id, token } = await issueToken(tx, { userId: owner.id, kind: "api", label: input.label, expiresAt });
      await audit(tx, actor, "tokens.create", { id, user: owner.name, expires: input.expires });
      return { id, user: owner.name, token, expiresAt: expiresAt?.toISOString() ?? null };
    }),
  text: ({ token }) => code(token),
});

export const listTokens = command({
  name: "tokens.list",
  summary: "List the API tokens in force: yours, or everyone's if you are an admin",
  input: z.strictObject({ user: userName.optional().describe("Only this person's") }),
  async run({ db, actor }, input) {
    const name = input.user ?? (actor.admin ? undefined : actor.name);
    if (name !== actor.name) requireAdmin(actor, "see someone else's tokens");
    const where = { ...activeTokenFilter("api"), user: { name } };
    const rows = await db.token.findMany({ where, include: { user: true }, orderBy: { id: "desc" } });
    return {
      tokens: rows.map((row) => ({
        id: row.id,
        user: row.user.name,
        label: row.label || null,
        createdAt: row.createdAt.toISOString(),
        expiresAt: row.expiresAt?.toISOString() ?? null,
      })),
    };
  },
  table: ({ tokens }) =>
    tokens.map(({ id, user, expiresAt, label }) => ({ id, person: user, expires: expiresAt ?? "never", label })),
  text: ({ tokens }) =>
    tokens.length === 0
      ? "There are no tokens."
      : lines(
          tokens.map((token) => [
            code(token.id),
            ` ${token.user}, ${token.expiresAt ? `until ${token.expiresAt.slice(0, 10)}` : "no expiry"}`,
            token.label ? `: ${token.label}` : "",
          ]),
        ),
});

export const revokeToken = command({
  name: "tokens.revoke",
  summary: "Revoke one of your tokens, or anyone's if you are an admin",
  input: z.strictObject({ id: z.string().trim().max(100).describe("The token's id, as `tokens list` gives it") }),
  positional: ["id"],
  async run({ db, bus, actor }, { id }) {
    await db.$transaction(async (tx) => {
      const [token] = await revokeTokens(tx, { id, kind: "api", ...(!actor.admin && { userId: actor.id }) });
      // The error omits the id, in case the user pasted the token itself.
      if (!token) throw new AppError("not_found", "No token in force has that id. `tokens list` gives the ids.");
      await audit(tx, actor, "tokens.revoke", { id });
    });
    announceAccessChange({ bus });
    return { id };
  },
  text: ({ id }) => ["Revoked ", code(id), "."],
});
