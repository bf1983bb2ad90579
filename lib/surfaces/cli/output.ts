import { type Command, formatResult, type ProgressKind } from "#core/command.ts";
import { type Text, toPlain } from "#core/text.ts";
import type { Frame } from "./protocol.ts";
import { renderMessage, renderText, styled } from "./render/text.ts";
import { wrap } from "./render/wrap.ts";

/** Turns what a command has to say into frames, in one of the three forms that a caller can want. */
export interface Output {
  help(text: Text): void;
  progress(line: string, kind?: ProgressKind, run?: string): void;
  result(definition: Command, result: unknown, failed: boolean): Promise<void> | void;
  footer(text: Text): void;
  /** Only a terminal shows `usage`. */
  error(error: { code: string; message: string }, usage?: string): void;
}

type Emit = (frame: Frame) => void;

/**
 * Also escapes DEL and the C1 control characters, which `JSON.stringify` leaves as they are and the CLI would strip.
 */
function asJson(value: unknown): Frame {
  const escaped = (mark: string): string => `\\u00${mark.charCodeAt(0).toString(16)}`;
  return { out: JSON.stringify(value, null, 2).replace(/[\x7f-\x9f]/g, escaped) };
}

export function plainOutput(emit: Emit): Output {
  return {
    help: (text) => emit({ out: toPlain(text) }),
    progress: (err, kind) => void (kind === "status" || emit({ err })),
    result(definition, result, failed) {
      const text = toPlain(formatResult(definition, result));
      emit(failed && definition.startsRuns ? { err: text } : { out: text, verbatim: definition.verbatim });
    },
    footer: (text) => emit({ err: toPlain(text) }),
    error: ({ message }) => emit({ err: message }),
  };
}

export function jsonOutput(emit: Emit): Output {
  return {
    ...plainOutput(emit),
    result(definition, result, failed) {
      emit(asJson(result));
      if (failed) emit({ err: toPlain(formatResult(definition, result)) });
    },
    footer() {},
    error({ code, message }) {
      emit(asJson({ error: { code, message } }));
      emit({ err: message });
    },
  };
}

export function terminalOutput(emit: Emit, columns: number): Output {
  let status: string | undefined;
  return {
    help: (text) => emit({ styled: renderText(text) }),
    progress(line, kind = "note", run) {
      if (kind === "doing" || kind === "status") status = line;
      else if (kind === "failure") emit({ styled: wrap([styled(`✗ ${line}`, "red")], columns) });
      else emit({ styled: [styled(line, kind === "warning" ? "yellow" : "dim")] });
      if (status) emit({ status, run });
    },
    async result(definition, result, failed) {
      const { renderResult } = await import("./render/result.ts");
      const gap = status ? [styled("\n")] : [];
      const mark = failed && definition.startsRuns ? [styled("✗ ", "red")] : [];
      emit({ styled: [...gap, ...mark, ...renderResult(definition, result, columns)] });
    },
    footer: (text) => emit({ styled: renderText(text) }),
    error({ message }, usage) {
      emit({ styled: wrap([styled("✗ ", "red"), ...renderMessage(message)], columns) });
      if (usage) emit({ styled: [styled(`Usage: ${usage}`, "dim")] });
    },
  };
}
