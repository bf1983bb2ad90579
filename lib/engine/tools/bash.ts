import { z } from "zod";
import { toStorableText } from "#core/input.ts";
import { PLAN_MODE_VARIABLES } from "#engine/gate/plan-mode.ts";
import { sandboxOf } from "#machine/workspace/workspace.ts";
import { commandTimeoutMs } from "./limits.ts";
import { MAX_BYTES, truncateOutput, withNote } from "./output.ts";
import { absolutePath, pathField } from "./paths.ts";
import { folderSearchesIn, refuseUnnamedMatches, withoutUnreadableLines } from "./shell-search.ts";
import { tool } from "./tool.ts";

export const bash = tool({
  name: "bash",
  description: "Run a shell command",
  needs: "read",
  workspace: true,
  input: z.object({
    command: z.string(),
    workdir: pathField.optional(),
    timeoutMs: z.number().nonnegative().optional(),
  }),
  async run(context, { command, workdir, timeoutMs: requestedMs }) {
    const { workspace, signal, config } = context;
    const sandbox = await sandboxOf({ workspace });
    const timeoutMs = commandTimeoutMs(requestedMs, config.current.sandbox.maxCommandMinutes);
    const argv = ["bash", "-c", "--", command];
    const searches = folderSearchesIn(command, absolutePath(workdir ?? "."));
    await refuseUnnamedMatches(context, searches);
    // A search's output may have lines from files that may not be read, which are taken out only at its end.
    const showsProgress = searches.length === 0;
    const env = context.attempt.mode === "plan" ? PLAN_MODE_VARIABLES : undefined;
    const request = { argv, env, cwd: workdir && absolutePath(workdir), timeoutMs, maxBytes: MAX_BYTES, showsProgress };
    const showProgress = (lines: Buffer): void =>
      context.attempt.drafts.setOutput(context.call, toStorableText(lines.subarray(-MAX_BYTES).toString()));
    const refusals: string[] = [];
    const stopWatching = workspace?.watchRefusals((refusal) => {
      refusals.push(refusal.reason);
      context.onRefused(refusal);
    });
    const raw = await sandbox
      .call("exec", request, signal, showsProgress ? showProgress : undefined)
      .finally(stopWatching);

    const { result, note: leftOut } = await withoutUnreadableLines(context, searches, raw);
    const { exitCode, killedBy, timedOut } = result;
    const ending = killedBy
      ? `The command was killed by ${killedBy === "SIGXFSZ" ? "the file size limit" : killedBy}.`
      : `Exit code ${exitCode}`;
    const note = timedOut
      ? `The command was stopped after ${timeoutMs / 1000} seconds.`
      : exitCode === 0
        ? undefined
        : ending;
    // A program whose tunnel is refused prints only the HTTP status, so the reason is added here.
    const unreported = refusals.filter((reason) => !result.output.includes(reason));
    return {
      output:
        [...unreported, leftOut, note].reduce<string>(withNote, await truncateOutput(sandbox, result)) || "(no output)",
      isError: exitCode !== 0,
      details: { exitCode },
    };
  },
});
