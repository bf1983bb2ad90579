import { z } from "zod";
import { command } from "#core/command.ts";
import { messageOf } from "#core/errors.ts";
import { type Check, feature } from "#core/feature.ts";
import { bold, lines, outcome, type Text } from "#core/text.ts";
import { isHiddenRepo } from "#platform/access/repo-rights.ts";
import { checkAddress } from "./addresses.ts";

const brokenCheck = (error: unknown): Check[] => [
  {
    name: "check",
    ok: false,
    detail: `A check could not run: ${messageOf(error)}`,
    cure: "Fix the other failures, and try again.",
  },
];

function checkText({ name, ok, detail, cure }: Check): Text {
  return [outcome(ok, ok ? "ok    " : "FAIL  "), bold(`${name}:`), " ", detail, !ok && cure ? `\n      ${cure}` : ""];
}

const runChecks = command({
  name: "doctor",
  summary: "Check the set-up, and say how to mend what is wrong",
  input: z.strictObject({}),
  grant: "config:write",
  async run(context) {
    const found = await Promise.all(
      context.features.map(({ checks }) => Promise.try(() => checks?.(context) ?? []).catch(brokenCheck)),
    );
    const checks = found.flat().filter(({ repo }) => !isHiddenRepo(context.actor, repo));
    return { ok: checks.every((check) => check.ok), checks };
  },
  text: ({ checks }) => lines(checks.map(checkText)),
  failed: ({ ok }) => !ok,
});

export const doctor = feature({ commands: [runChecks], checks: async (services) => [await checkAddress(services)] });
