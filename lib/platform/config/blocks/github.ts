import { z } from "zod";
import { repoName } from "./repos.ts";

const repo = z.strictObject({
  fullName: z
    .string()
    .trim()
    .regex(/^[\w-]+\/(?!\.+$)[\w.-]+$/, "expected owner/name, such as acme/api")
    .optional()
    .describe("Its name on GitHub, where its url does not show that"),
  channel: z.string().trim().min(1).optional().describe("The channel of the runs that GitHub starts; github if unset"),
  review: z.boolean().optional().describe("Review each new head of a pull request"),
  reviewAs: z
    .string()
    .trim()
    .toLowerCase()
    .optional()
    .describe("The user to review as, when a stranger pushed the head"),
});

export const githubBlock = z
  .strictObject({
    mention: z
      .string()
      .trim()
      .regex(/^@?[A-Za-z0-9][\w-]{0,38}(\[bot\])?$/, "expected a GitHub login, such as switchboard")
      .overwrite((login) => login.replace(/^@|\[bot\]$/g, ""))
      .default("switchboard")
      .describe("The name that people mention to start a run"),
    repos: z.record(repoName, repo).default({}).describe("By the repo's name in repos"),
  })
  .prefault({});

export type GitHubRepoOptions = z.output<typeof repo>;
