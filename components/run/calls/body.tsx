import type { ReactNode } from "react";
import { DiffLines } from "../../ui/diff.tsx";
import type { FileDiff } from "../../ui/parse-diff.ts";
import type { Call } from "../steps/items.ts";
import { unmasked, withoutEscapes } from "./ansi.ts";
import { CallInput, FileLines, FileList, Matches, Plain, Terminal } from "./views.tsx";

/** What a card's heading shows whole, except on a phone. */
const SHORT_COMMAND = /^.{0,48}$/;
/** The heading shows it too. */
const EXIT_NOTE = /\[Exit code \d+\]$/;

interface BodyProps {
  call: Call;
  files: FileDiff[];
  /** A folded card holds its text plain, which is far cheaper to draw. */
  rich: boolean;
}

/** What a call was given and what came of it, in the form that suits its tool. */
export function CallBody({ call: { event, result, asked, refusals, steps }, files, rich }: BodyProps): ReactNode {
  const { tool, input } = event;
  const { command, path, workdir } = Object(input);
  const isShell = tool === "bash" && typeof command === "string";
  const given = isShell ? (
    <Plain
      className={`before:select-none before:text-muted before:content-['$_'] ${result && !asked && !workdir && SHORT_COMMAND.test(command) ? "sm:hidden" : ""}`}
    >
      {unmasked(command)}
      {typeof workdir === "string" && <span className="text-muted">{`  # in ${unmasked(workdir)}`}</span>}
    </Plain>
  ) : (
    <CallInput input={input} />
  );
  // A subagent's answer is its last step's text.
  if (!result || (steps.length > 0 && !result.isError)) return given;

  const { output, details, isError } = result;
  if (isShell) {
    // What a wall refused is added to the output for the model, and has its own place on the card.
    const own = refusals.reduce((text, { reason }) => text.replace(`[${reason}]`, ""), output);
    const printed = own.trimEnd().replace(EXIT_NOTE, "") || "(no output)";
    return (
      <div className="bg-sunken py-2 *:py-0">
        {given}
        {rich ? <Terminal output={printed} /> : <Plain>{withoutEscapes(printed)}</Plain>}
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
      {given}
      <Plain className="bg-sunken not-first:border-t">{withoutEscapes(output)}</Plain>
    </>
  );
}
