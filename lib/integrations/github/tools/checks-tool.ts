import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { sliceText } from "#core/cut.ts";
import { AppError, messageOf } from "#core/errors.ts";
import { pageField, pageOfCachedText } from "#engine/tools/paged.ts";
import type { Tool, ToolContext } from "#engine/tools/tool.ts";
import { tool } from "#engine/tools/tool.ts";
import { findLatestEvent } from "#platform/record/read.ts";
import { readCommitChecks } from "../checks.ts";
import type { GitHub } from "../client.ts";
import { getPull } from "../pulls.ts";
import { number, repo } from "./fields.ts";
import { connectForTool } from "./repos.ts";

const MAX_LOGS = 5;
const LOG_LINES = 200;
const LOG_CHARACTERS = 12_000;

/** Returns the end of a job's log, up to its last error. Anything after that is the runner's cleanup. */
async function logOf({ rest, at }: GitHub, job_id: number): Promise<string> {
  const request = { parseSuccessResponseBody: false };
  const { data } = await rest.actions.downloadJobLogsForWorkflowRun({ ...at, job_id, request });
  let tail = "";
  for await (const text of (data as ReadableStream).pipeThrough(new TextDecoderStream()))
    tail = (tail + text).slice(-50 * LOG_CHARACTERS);
  const plain = stripVTControlCharacters(tail).replace(/^\d{4}-\S+Z /gm, "");
  const error = [...plain.matchAll(/##\[error\].*/g)].at(-1);
  return sliceText(plain.slice(0, error && error.index + error[0].length), -LOG_CHARACTERS)
    .split("\n")
    .slice(-LOG_LINES)
    .join("\n");
}

async function checksText(github: GitHub, ref: string): Promise<string> {
  const { checks, caveat } = await readCommitChecks(github, ref);
  const parts = checks.map(({ name, state }) => `${name}: ${state}`);
  const troubled = ["failed", "undecided"].flatMap((kind) => checks.filter(({ outcome }) => outcome === kind));
  for (const [index, { name, details, job }] of troubled.entries()) {
    const log = job && index < MAX_LOGS && (await logOf(github, job).catch((error) => `No log: ${messageOf(error)}`));
    parts.push([`\n=== ${name}`, details, log].filter(Boolean).join("\n"));
  }
  return [caveat, parts.join("\n") || "There are no checks on that commit yet."].filter(Boolean).join("\n");
}

/** Returns the ref that this run works on: the pinned commit for a review, and otherwise the run's branch. */
async function ownRef({ db, run }: ToolContext): Promise<string | null> {
  return (await findLatestEvent(db, run.id, "review_pinned"))?.head ?? run.branch;
}

export const readChecks: Tool = tool({
  name: "github_read_checks",
  description: "List the checks of a pull request's newest commit on GitHub, with the end of each failing one's log.",
  needs: "none",
  input: z.object({
    repo,
    number: number.optional().describe("The pull request. By default what this run works on"),
    page: pageField,
  }),
  async run(context, input) {
    const github = await connectForTool(context, input.repo);
    const ref = input.number ? (await getPull(github, input.number)).head.commit : await ownRef(context);
    if (!ref) throw new AppError("invalid", "Give the pull request's number.");
    return pageOfCachedText(context.run, ["checks", github.at, ref], input.page, () => checksText(github, ref));
  },
});
