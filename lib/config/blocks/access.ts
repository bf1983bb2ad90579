import { z } from "zod";
import { positiveInteger, variableName } from "./fields.ts";

const address = z.url({ protocol: /^https?$/, error: "expected an address that starts with https:// or http://" });

const client = {
  clientId: z.string("expected the client id, in quotes").min(1),
  clientSecretEnv: variableName.describe("The variable that holds the client secret"),
};

const listed = z
  .string()
  .trim()
  .toLowerCase()
  .regex(/^([^@\s*]*@)?[^@\s*./]+(\.[^@\s*./]+)+$/, "expected an email address or a domain, such as example.com");

export const signInBlock = z
  .strictObject({
    allow: z.array(listed).default([]).describe("The email addresses and domains that may sign in"),
    github: z.strictObject({ ...client, url: address.default("https://github.com") }).optional(),
    slack: z.strictObject({ ...client, team: z.string().describe("The workspace's id, such as T012AB3CD") }).optional(),
    oidc: z
      .strictObject({
        ...client,
        issuer: address,
        name: z.string().default("single sign-on").describe("For the button"),
      })
      .optional(),
  })
  .refine(({ allow, github, slack, oidc }) => allow.length > 0 || !(github || slack || oidc), {
    path: ["allow"],
    error: "list the email addresses or domains that may sign in",
  })
  .prefault({});

export const apiBlock = z
  .strictObject({ requestsPerMinute: positiveInteger.default(6000).describe("For one person, on one node") })
  .prefault({});
