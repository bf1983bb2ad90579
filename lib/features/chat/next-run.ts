import type { Context } from "#core/command.ts";
import { isAppError } from "#core/errors.ts";
import { bold, code, joinText, lines, type Text } from "#core/text.ts";
import { type Choices, chooseRunSettings, type ThreadDefaults } from "#engine/runs/choose.ts";

function describe({ agent, repo, harness, harnessScope, model, effort, mode, keptChoices: kept }: Choices): Text {
  const part = (name: string, value: string | null, source?: string | false): Text[] =>
    value ? [[`${name} `, code(value), source ? ` (${source})` : ""]] : [];
  const parts = [
    ...part("agent", agent),
    ...part("repo", repo),
    ...part("harness", harness, harnessScope),
    ...part("model", model, kept.model !== undefined && "thread"),
    ...part("effort", effort, kept.effort !== undefined && "thread"),
    ...part("mode", mode, kept.mode === mode && "thread"),
  ];
  return joinText(parts, ", ");
}

/** Prefixes the output of `config show` with the choices that the thread's next run would get. */
export async function withNextRun(context: Context, thread: ThreadDefaults, settings: Text): Promise<Text> {
  const next = await chooseRunSettings(context, { text: "" }, {}, thread).then(
    (choices) => lines([describe(choices), ...choices.warnings]),
    (error) => (isAppError(error) ? `it would be refused. ${error.message}` : Promise.reject(error)),
  );
  return lines([
    [bold("This thread's next run:"), " ", next],
    "",
    "The settings, apart from what this thread keeps:",
    settings,
  ]);
}
