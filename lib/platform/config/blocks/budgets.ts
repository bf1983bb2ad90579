import { z } from "zod";
import { channelName } from "#platform/access/channels.ts";
import { userName } from "#platform/access/users.ts";
import { name, positiveNumber } from "./fields.ts";

export const DEFAULT_DEPLOYMENT_USD = 500;

const EXPECTED_AMOUNT = "expected dollars above 0, such as 150 or 2.50, or none";

export const monthUsd = z
  .preprocess(
    (value) => (typeof value === "string" ? value.trim().replace(/^\$/, "").toLowerCase() : value),
    z.union([z.literal("none"), positiveNumber], EXPECTED_AMOUNT),
  )
  .describe("Dollars for each calendar month in UTC, or none for no limit");

const budget = z.strictObject({ monthUsd });

export const budgetsBlock = z
  .strictObject({
    deployment: budget
      .optional()
      .describe(`For all runs together. A new installation starts with $${DEFAULT_DEPLOYMENT_USD}`),
    eachPerson: budget.optional().describe("For each person who has no entry under people, admins included"),
    people: z.record(userName, budget).default({}).describe("For one person, in place of eachPerson"),
    groups: z.record(name, budget).default({}).describe("For a group's members together"),
    channels: z
      .record(channelName, budget)
      .default({})
      .describe("For a channel's runs together, by name or id. A Slack channel's id survives a rename"),
  })
  .prefault({});
