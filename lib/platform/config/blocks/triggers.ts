import { z } from "zod";
import { name, positiveInteger, variableName } from "./fields.ts";

const fieldPath = z
  .string()
  .regex(/^[\w@/-]+(\.[\w@/-]+){0,9}$/, "expected a field of the payload, such as commonLabels.severity");

const value = z.union([z.string(), z.number(), z.boolean()]);

const trigger = z.strictObject({
  secretEnv: variableName.describe("The variable that holds the secret which senders sign with"),
  as: z.string().trim().toLowerCase().min(1).describe("The user whose access and budget its runs use"),
  text: z.string().trim().min(1, "say what you want").max(10_000).describe("The request. The payload is added to it"),
  repo: z.string().trim().optional().describe("The repo of its runs"),
  agent: z
    .string()
    .trim()
    .optional()
    .describe("The agent of its runs. By default explore if there is a repo, else general"),
  channel: z
    .string()
    .trim()
    .regex(/^#?[\p{L}\p{N}][\p{L}\p{N}._-]{0,79}$/u, "expected a channel's name, such as alerts")
    .overwrite((channel) => channel.replace(/^#/, ""))
    .optional()
    .describe("The channel of its runs. If it is a Slack channel, their replies are posted there"),
  when: z
    .record(fieldPath, z.union([value, z.array(value).min(1)], "expected a value, or a list of values"))
    .default({})
    .describe(
      "A payload starts a run only if each of these fields has one of the given values. In a list, any item may match",
    ),
  key: fieldPath
    .optional()
    .describe(
      "Payloads with the same value in this field share a thread. By default, Alertmanager's group, or the Sentry, Linear, GitHub or Jira issue",
    ),
  maxPerHour: positiveInteger.default(20).describe("The most payloads that it accepts in an hour"),
});

export const triggersBlock = z.record(name, trigger).default({}).describe("Each is served at /api/triggers/<name>");

export type Trigger = z.output<typeof trigger>;
