import { z } from "zod";
import { name, positiveInteger, variableName } from "./fields.ts";
import { repoName } from "./repos.ts";

export const FORGE_KINDS = ["github", "gitlab", "gitea"] as const;

const repo = z.strictObject({
  fullName: z
    .string()
    .trim()
    .regex(/^\w[\w.-]*(\/(?!\.+(\/|$))[\w.-]+)+$/, "expected owner/name, such as acme/api")
    .optional()
    .describe("Its name on the forge, if its url does not show that, as with an SSH alias"),
  channel: z
    .string()
    .trim()
    .min(1)
    .optional()
    .describe("The channel of the runs that the forge starts; the forge's name if unset"),
  review: z.boolean().optional().describe("Review each new head of a pull request"),
  reviewAs: z
    .string()
    .trim()
    .toLowerCase()
    .optional()
    .describe(
      "The user to review as when the person who pushed is not linked. On a public repo, anyone can then spend this user's budget",
    ),
});

const mention = z
  .string()
  .trim()
  .regex(/^@?\w[\w.-]{0,99}(\[bot\])?$/, "expected a login, such as switchboard")
  .overwrite((login) => login.replace(/^@|\[bot\]$/g, ""));

const behaviour = {
  label: z.string().trim().min(1).max(100).optional().describe("Giving an issue this label starts ship"),
  pollSeconds: positiveInteger
    .pipe(z.number().max(3600, "use at most 3600"))
    .optional()
    .describe("How often the forge is asked what has changed, up to 3600. By default 60, or 300 with a webhook"),
  follow: z.boolean().default(true).describe("Answer reviews, failed checks and conflicts on threads' pull requests"),
  maxRounds: positiveInteger.default(10).describe("The most rounds that following one pull request may take"),
  repos: z.record(repoName, repo).default({}).describe("By the repo's name in repos"),
};

const forge = z
  .strictObject({
    kind: z
      .enum(FORGE_KINDS, 'expected "github", "gitlab" or "gitea", which is also the kind for Forgejo')
      .describe("Forgejo's kind is gitea"),
    url: z
      .url({ protocol: /^https?$/, error: "expected the address of its front page, such as https://git.example.com" })
      .refine((url) => !/[@?#]/.test(url), "leave the user, the password and the query out of the address")
      .overwrite((url) => url.trim().replace(/(\/api\/v\d)?\/*$/, ""))
      .describe("The address of its front page"),
    tokenEnv: variableName.optional().describe("The variable that holds the bot account's token"),
    webhookSecretEnv: variableName
      .optional()
      .describe("The variable that holds the webhook's secret. Setting it turns on POST /api/forges/<name>/webhook"),
    mention: mention
      .optional()
      .describe(
        "The name that people mention or assign. By default the token's account, or switchboard if that account is linked to a person",
      ),
    ...behaviour,
  })
  .refine(({ kind, tokenEnv }) => tokenEnv || kind === "github", {
    path: ["tokenEnv"],
    error: "name the variable that holds the token",
  });

export const forgesBlock = z
  .record(name, forge)
  .default({})
  .describe("The services that host repos and pull requests. A repo belongs to the one that its url is on");

export const githubBlock = z
  .strictObject({
    mention: mention.default("switchboard").describe("The name that people mention to start a run"),
    ...behaviour,
  })
  .prefault({})
  .describe("Settings for the GitHub that the GITHUB_ variables name");

export type ForgeConfig = z.output<typeof forge>;
export type ForgeRepoOptions = z.output<typeof repo>;
