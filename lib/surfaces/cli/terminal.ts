import { styleText } from "node:util";
import { messageOf } from "#core/errors.ts";
import { programName } from "#core/program.ts";
import { readLimited } from "#core/read-limited.ts";
import { readAttachments } from "./attachments.ts";
import { checkoutAddresses } from "./checkout.ts";
import { stripControls } from "./controls.ts";
import { ProgressLine } from "./progress-line.ts";
import { Prompter } from "./prompter.ts";
import type { Frame, Invocation, Styled } from "./protocol.ts";

const MAX_STDIN_MIB = 8;

/** Reads piped input as UTF-8. Other encodings are rejected, because a wrong guess would store garbled text. */
export async function readPiped(stream: AsyncIterable<Uint8Array>): Promise<string> {
  const { bytes, exceeded } = await readLimited(stream, MAX_STDIN_MIB * 2 ** 20);
  if (exceeded) throw new Error(`it is larger than ${MAX_STDIN_MIB} MiB`);
  return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
}

const reportStdinError = (error: unknown): undefined =>
  void process.stderr.write(`Cannot read stdin: ${messageOf(error)}\n`);

function print({ out, verbatim }: { out: string; verbatim?: boolean }): void {
  // EPIPE only means that a reader such as `head` has stopped reading.
  process.stdout.once("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE") throw error;
  });
  process.stdout.write(`${verbatim && !process.stdout.isTTY ? out : stripControls(out)}\n`);
}

function printStyled(stream: NodeJS.WriteStream, parts: readonly Styled[]): void {
  const paint = ({ text, styles }: Styled): string =>
    (stream.hasColors() ? styles : []).reduce(
      (inner, style) => styleText(style, inner, { stream }),
      stripControls(text),
    );
  stream.write(`${parts.map(paint).join("")}\n`);
}

/** Describes a command line that was typed in this process's folder. Only a terminal gets tables, colour and guesses. */
export function invocationOf(argv: string[]): Invocation {
  const cwd = process.cwd();
  const plain = { argv, cwd, program: programName(cwd), interactive: process.stdin.isTTY && process.stderr.isTTY };
  if (!process.stdout.isTTY || !process.stderr.isTTY || process.env.TERM === "dumb") return plain;
  return { ...plain, columns: process.stdout.columns || 80, checkout: argv[0] === "ask" ? checkoutAddresses() : [] };
}

export type Send = (invocation: Invocation, onFrame: (frame: Frame) => void) => Promise<void>;

const printError = (text: string): void => void process.stderr.write(`${stripControls(text)}\n`);

/** Runs the command for a prompt's answer. Only its errors are printed, so that stdout holds just the run's reply. */
async function sendAnswer(send: Send, argv: string[]): Promise<boolean> {
  let hasSucceeded = false;
  await send({ argv }, (frame) => {
    if ("err" in frame) printError(frame.err);
    if ("exit" in frame) hasSucceeded = frame.exit === 0;
  }).catch((error) => printError(messageOf(error)));
  return hasSucceeded;
}

/**
 * Runs a command through `send` and prints its output. Returns the exit code, or "local" if it must run in this
 * process. `onRun` is called when a terminal begins to follow a run.
 */
export async function runInvocation(
  send: Send,
  invocation: Invocation,
  onRun?: (id: string) => void,
): Promise<number | "local"> {
  let ending: number | "stdin" | "local" | undefined;
  let wanted: string[] | undefined;
  const progress = new ProgressLine();
  const prompter = new Prompter(
    (parts) => printStyled(process.stderr, parts),
    (argv) => sendAnswer(send, argv),
  );
  function take(frame: Exclude<Frame, { status: string }>): void {
    if ("out" in frame) print(frame);
    else if ("styled" in frame) printStyled(process.stdout, frame.styled);
    else if ("err" in frame) printError(frame.err);
    else if ("prompts" in frame) prompter.update(frame.prompts);
    else if ("paths" in frame) wanted = frame.paths;
    else ending = "exit" in frame ? frame.exit : frame.wants;
  }
  await send(invocation, (frame) => {
    if ("status" in frame && frame.run) onRun?.(frame.run);
    if ("status" in frame) return prompter.isAsking ? undefined : progress.show(frame.status);
    progress.clear();
    prompter.printAbove(() => take(frame));
  }).finally(() => {
    progress.clear();
    prompter.update([]);
  });
  if (wanted) {
    const attachments = await Promise.try(readAttachments, invocation.argv, wanted).catch(
      (error) => void process.stderr.write(`${stripControls(messageOf(error))}\n`),
    );
    return attachments ? runInvocation(send, { ...invocation, attachments }, onRun) : 2;
  }
  if (ending === "stdin") {
    const stdin = await (process.stdin.isTTY ? "" : readPiped(process.stdin).catch(reportStdinError));
    return stdin === undefined ? 2 : runInvocation(send, { ...invocation, stdin }, onRun);
  }
  if (ending === undefined)
    process.stderr.write("The connection to the server was lost. A run that had started goes on.\n");
  return ending ?? 1;
}
