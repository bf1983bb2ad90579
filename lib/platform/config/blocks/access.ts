import { z } from "zod";
import { GRANTS } from "#core/constants.ts";
import { userName } from "#platform/access/users.ts";
import { name, positiveInteger, variableName } from "./fields.ts";

const address = z.url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" });

const client = {
  clientId: z.string("expected the client id, in quotes").min(1).describe("The client id that the provider gave you"),
  clientSecretEnv: variableName.describe("The variable that holds the client secret"),
};

const emailOrDomain = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^([^@\s*]*@)?[^@\s*./]+(\.[^@\s*./]+)+$/, "expected an email address or a domain, such as example.com");

export const signInBlock = z
  .strictObject({
    allow: z.array(emailOrDomain).default([]).describe("The email addresses and exact domains that may sign in"),
    github: z
      .strictObject({
        ...client,
        url: address
          .default("https://github.com")
          .describe("For GitHub Enterprise Server, its address. Also set GITHUB_API_URL"),
      })
      .optional(),
    slack: z.strictObject({ ...client, team: z.string().describe("The workspace's id, such as T012AB3CD") }).optional(),
    oidc: z
      .strictObject({
        ...client,
        issuer: address.describe("The provider's issuer address"),
        name: z.string().default("single sign-on").describe("The name on the sign-in button"),
        groupsClaim: z
          .string()
          .trim()
          .min(1)
          .default("groups")
          .describe(
            "The claim that lists a person's groups, by its name or by a path such as realm_access.roles. It is read from the ID token, or else from the userinfo endpoint",
          ),
        scopes: z
          .array(z.string().regex(/^[!-~]+$/, "expected one scope"))
          .default([])
          .describe("Scopes to ask for besides openid, email and profile"),
      })
      .optional(),
  })
  .refine(({ allow, github, slack, oidc }) => allow.length > 0 || !(github || slack || oidc), {
    path: ["allow"],
    error: "list the email addresses or domains that may sign in",
  })
  .prefault({});

export const apiBlock = z
  .strictObject({
    requestsPerMinute: positiveInteger
      .default(6000)
      .describe("How many requests one person may send to one node. The local admin's CLI is not counted"),
  })
  .prefault({});

export const groupClaim = z
  .string("expected the provider's name or id for the group, in quotes")
  .trim()
  .min(1)
  .max(500);

const group = z.strictObject({
  members: z.array(userName).default([]).describe("People, by name. A name counts only once that person is admitted"),
  grants: z.array(z.enum(GRANTS)).default([]).describe("The grants that each member holds, besides their own"),
  claims: z
    .array(groupClaim)
    .default([])
    .describe("The OpenID provider's groups whose people are members too, exactly as it sends them"),
});

export const groupsBlock = z
  .record(
    name,
    z
      .union(
        [z.array(userName), group],
        `expected a list of people, or the lists members, claims (as text) and grants (of ${GRANTS.join(", ")})`,
      )
      .transform((value) => (Array.isArray(value) ? { members: value, grants: [], claims: [] } : value)),
  )
  .default({})
  .describe(
    "Groups of people, which can hold grants, and which a repo's access can name as group:<name>. A plain list of names is short for members",
  );

const GROUP_PREFIX = "group:";

/** Returns the name of the group that an entry of an access list refers to, or undefined for a person. */
export function parseGroupName(entry: string): string | undefined {
  return entry.startsWith(GROUP_PREFIX) ? entry.slice(GROUP_PREFIX.length) : undefined;
}

export const accessEntry = z
  .string("expected a user's name or group:<name>, with no space after the colon")
  .trim()
  .overwrite((entry) =>
    /^group:/i.test(entry) ? GROUP_PREFIX + entry.slice(GROUP_PREFIX.length) : entry.toLowerCase(),
  )
  .refine(
    (entry) =>
      (parseGroupName(entry) === undefined ? userName.safeParse(entry) : name.safeParse(parseGroupName(entry))).success,
    "expected a user's name or group:<name>",
  );

export const repoAccess = z.strictObject({
  read: z.array(accessEntry).optional().describe("Who may see it and run reading agents: names, or group:<name>"),
  write: z.array(accessEntry).optional().describe("Who may also run writing agents, which push"),
  forge: z.boolean().optional().describe("Also give linked accounts the access that they have on the repo's forge"),
});

export type RepoAccess = z.output<typeof repoAccess>;
