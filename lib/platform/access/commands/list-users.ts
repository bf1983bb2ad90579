import { z } from "zod";
import { command } from "#core/command.ts";
import { code, lines } from "#core/text.ts";
import { ERASED_USER } from "../erased.ts";
import { describeAccount } from "../identities.ts";
import { describePrivileges } from "../privileges.ts";
import { listGroupsWithPeople } from "./groups.ts";

export const listUsers = command({
  name: "users.list",
  summary: "List the people, with their grants and linked accounts",
  input: z.strictObject({}),
  grant: "users:write",
  async run(context) {
    const groups = await listGroupsWithPeople(context);
    const rows = await context.db.user.findMany({
      where: { id: { not: ERASED_USER.id } },
      orderBy: { name: "asc" },
      include: { identities: true },
    });
    return {
      users: rows.map(({ id, name, admin, grants, admitted, disabledAt, identities }) => ({
        id,
        name,
        admin,
        grants,
        groups: groups.filter(({ people }) => people.includes(name)).map((group) => group.name),
        admitted: admitted || admin,
        disabled: disabledAt !== null,
        accounts: identities.map(describeAccount),
      })),
    };
  },
  table: ({ users }) =>
    users.map((user) => ({
      name: user.name,
      status: user.disabled ? "disabled" : user.admitted ? "active" : "not admitted",
      groups: user.groups,
      holds: describePrivileges(user),
      accounts: user.accounts,
    })),
  text: ({ users }) =>
    lines(
      users.map((user) => [
        code(user.name),
        `: ${user.disabled ? "disabled" : describePrivileges(user)}`,
        user.groups.map((group) => `, group:${group}`),
        user.admitted ? "" : ", not admitted",
        user.accounts.length > 0 ? ` (${user.accounts.join(", ")})` : "",
      ]),
    ),
});
