import { z } from "zod";
import { repoAccess } from "./access.ts";
import { repoSettingsFields } from "./environment.ts";
import { description, variableName } from "./fields.ts";

export const repoName = z.string().regex(/^[A-Za-z0-9][\w./-]{0,99}$/, "use letters, digits and . _ - /");

export const repoUrl = z
  .string()
  .trim()
  .regex(/^[^-]/, "expected an HTTPS or SSH address, or a local path")
  .refine(
    (url) => !URL.parse(url)?.password,
    "leave the password out of the address, and name its variable in tokenEnv",
  );

export const repoDescription = description.describe(
  "One line on what it holds, by which the general agent picks a repo",
);

const repo = z.strictObject({
  url: repoUrl.describe("HTTPS on any host, SSH, or a local path"),
  description: repoDescription.optional(),
  tokenEnv: variableName
    .optional()
    .describe("The variable that holds its token. By default, its forge's token is used"),
  sshKeyFile: z.string().optional().describe("The path of its SSH key"),
  ...repoSettingsFields,
  setupEnv: z.array(variableName).optional().describe("Variables that setup alone is given"),
  access: repoAccess.optional().describe("Who may use it besides admins. Without this, everyone who is admitted"),
});

export const reposBlock = z.record(repoName, repo).default({}).describe("The repos that runs can work in");
export type RepoConfig = z.output<typeof repo>;
