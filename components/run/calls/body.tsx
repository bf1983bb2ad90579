import type { ReactNode } from "react";
import { asFields } from "#core/fields.ts";
import { DiffLines } from "../../ui/diff.tsx";
import type { FileDiff } from "../../ui/parse-diff.ts";
import type { Call } from "../steps/items.ts";
import { escapeHiddenCharacters, stripEscapes } from "./ansi.ts";
import { CallInput, FileLines, FileList, Matches, Plain, Terminal } from "./views.tsx";

/** Matches a command short enough to fit in the card's heading, except on a phone. */
const SHORT_COMMAND = /^.{0,48}$/;
/** Removed from the output, because the card's heading already shows the exit code. */
const EXIT_NOTE = /\[Exit code \d+\]$/;

interface BodyProps {
  call: Call;
  files: FileDiff[];
  /** False for a collapsed card, which shows plain text because that is much cheaper to render. */
  rich: boolean;
}

/** Shows a tool call's input and result, in the format that suits the tool. */
export function CallBody({
  call: { event, result, printed: soFar, asked, refusals, steps },
  files,
  rich,
}: BodyProps): ReactNode {
  const { tool, input } = event;
  const { command, path, workdir } = asFields(input);
  const isShell = tool === "bash" && typeof command === "string";
  const inputView = isShell ? (
    <Plain
      className={`before:select-none before:text-muted before:content-['$_'] ${result && !asked && !workdir && SHORT_COMMAND.test(command) ? "sm:hidden" : ""}`}
    >
      {escapeHiddenCharacters(command)}
      {typeof workdir === "string" && <span className="text-muted">{`  # in ${escapeHiddenCharacters(workdir)}`}</span>}
    </Plain>
  ) : (
    <CallInput input={input} />
  );
  if (!result && soFar)
    return (
      <div aria-busy className="bg-sunken py-2 *:py-0">
        {inputView}
        <Terminal output={soFar} />
      </div>
    );
  // A subagent's result is already shown as the text of its last step.
  if (!result || (steps.length > 0 && !result.isError)) return inputView;

  const { output, details, isError } = result;
  if (isShell) {
    // Sandbox refusals are appended to the output for the model. The card shows them separately.
    const commandOutput = refusals.reduce((text, { reason }) => text.replace(`[${reason}]`, ""), output);
    const printed = commandOutput.trimEnd().replace(EXIT_NOTE, "") || "(no output)";
    return (
      <div className="bg-sunken py-2 *:py-0">
        {inputView}
        {rich ? <Terminal output={printed} /> : <Plain>{stripEscapes(printed)}</Plain>}
      </div>
    );
  }
  if (files.length > 0) {
    if (!rich) return <Plain>{details?.diff}</Plain>;
    return files.map((file) => (
      <div key={file.path} className="not-first:border-t">
        {files.length > 1 && <p className="wrap-anywhere px-3 pt-2 font-mono text-xs">{file.path}</p>}
        <DiffLines file={file} />
      </div>
    ));
  }
  if (!isError && ["read", "find", "grep"].includes(tool)) {
    if (!rich) return <Plain>{output}</Plain>;
    if (details?.startLine)
      return <FileLines path={String(path)} text={output} startLine={details.startLine} lines={details.lines} />;
    return tool === "grep" ? (
      <Matches output={output} />
    ) : tool === "find" ? (
      <FileList output={output} />
    ) : (
      <Plain>{output}</Plain>
    );
  }
  return (
    <>
      {inputView}
      <Plain className="bg-sunken not-first:border-t">{stripEscapes(output)}</Plain>
    </>
  );
}
