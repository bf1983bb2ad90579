import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { Fault, messageOf } from "#core/errors.ts";
import { type Tool, type ToolContext, tool } from "#core/tool.ts";
import { type GitHub, PAGE } from "#github/client.ts";
import { getPull } from "#github/pulls.ts";
import { page, paged } from "../paged.ts";
import { newest } from "../review/events.ts";
import { number, repo } from "./fields.ts";
import { reposApi } from "./repos.ts";

const FAILED = ["failure", "timed_out", "action_required", "startup_failure"];
const MAX_LOGS = 5;
const LOG_LINES = 200;
const LOG_CHARACTERS = 12_000;

/** The log up to its last error. What follows that is the runner cleaning up. */
async function logOf({ rest, at }: GitHub, job_id: number): Promise<string> {
  const request = { parseSuccessResponseBody: false };
  const { data } = await rest.actions.downloadJobLogsForWorkflowRun({ ...at, job_id, request });
  let tail = "";
  for await (const text of (data as ReadableStream).pipeThrough(new TextDecoderStream()))
    tail = (tail + text).slice(-50 * LOG_CHARACTERS);
  const plain = stripVTControlCharacters(tail).replace(/^\d{4}-\S+Z /gm, "");
  const error = [...plain.matchAll(/##\[error\].*/g)].at(-1);
  return plain
    .slice(0, error && error.index + error[0].length)
    .slice(-LOG_CHARACTERS)
    .split("\n")
    .slice(-LOG_LINES)
    .join("\n");
}

/** A reviewer pushes nothing, so its own commit is the one that it judges. */
async function ownRef({ db, run }: ToolContext): Promise<string | null> {
  return (await newest(db, run.id, "review_pinned"))?.head ?? run.branch;
}

export const readChecks: Tool = tool({
  name: "github_read_checks",
  description: "List the checks of a pull request's newest commit on GitHub, with the end of each failing one's log.",
  needs: "none",
  input: z.object({
    repo,
    number: number.optional().describe("The pull request. By default what this run works on"),
    page,
  }),
  async run(context, input) {
    const github = await reposApi(context, input.repo);
    const { rest, paginate, at } = github;
    const ref = input.number ? (await getPull(github, input.number)).head.sha : await ownRef(context);
    if (!ref) throw new Fault("invalid", "Give the pull request's number.");
    const checks = await paginate(rest.checks.listForRef, { ...at, ref, ...PAGE });
    const { data } = await rest.repos.getCombinedStatusForRef({ ...at, ref, ...PAGE });
    const parts = [
      ...checks.map(({ name, conclusion, status }) => `${name}: ${conclusion ?? status}`),
      ...data.statuses.map((one) =>
        `${one.context}: ${one.state} ${one.description ?? ""} ${one.target_url ?? ""}`.trim(),
      ),
    ];
    for (const check of checks.filter(({ conclusion }) => FAILED.includes(conclusion ?? "")).slice(0, MAX_LOGS)) {
      // Only GitHub's own runner keeps its logs there, under the check's id.
      const log =
        check.app?.slug === "github-actions" &&
        (await logOf(github, Number(check.id)).catch((error) => `No log: ${messageOf(error)}`));
      const { title, summary, text } = check.output;
      parts.push([`\n=== ${check.name}`, title, summary, text, log || check.details_url].filter(Boolean).join("\n"));
    }
    return paged(parts.join("\n") || "There are no checks on that commit yet.", input.page);
  },
});
