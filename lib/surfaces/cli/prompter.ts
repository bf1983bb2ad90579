import { clearLine, createInterface, cursorTo, type Interface } from "node:readline";
import { setImmediate as afterReading, setTimeout as sleep } from "node:timers/promises";
import { commandFor, type Prompt } from "#core/prompt.ts";
import type { Styled } from "./protocol.ts";
import { joinLines, renderMessage, styled } from "./render/text.ts";

/** The terminal holds lines that were typed before a prompt. Reading them takes a moment. */
const TYPE_AHEAD_MS = 150;

function format({ text, choices, typed }: Prompt): Styled[] {
  const [first = "", ...rest] = text.split("\n");
  return joinLines([
    [],
    [styled("? ", "yellow"), styled(first, "bold")],
    ...rest.map(renderMessage),
    [],
    ...choices.map(({ keys, label }) => [styled(`  ${keys[0]})`, "cyan"), styled(` ${label}`)]),
    [styled(choices.length > 0 ? `Choose one, or ${typed.hint.toLowerCase()}.` : `${typed.hint}.`, "dim")],
  ]);
}

/** Puts a run's prompts to the person at the terminal, one at a time. */
export class Prompter {
  private prompts: Prompt[] = [];
  private shown?: { id: string; reader: Interface; isDrawn?: boolean };
  private readonly answered = new Set<string>();
  private readonly print: (parts: Styled[]) => void;
  private readonly run: (argv: string[]) => Promise<boolean>;

  /** `run` runs an answer's command, and returns whether it succeeded. */
  constructor(print: (parts: Styled[]) => void, run: (argv: string[]) => Promise<boolean>) {
    this.print = print;
    this.run = run;
  }

  get isAsking(): boolean {
    return this.shown !== undefined;
  }

  /** Runs `write`, which may print, without mixing its output into the line that is being typed. */
  printAbove(write: () => void): void {
    if (this.shown?.isDrawn) {
      cursorTo(process.stderr, 0);
      clearLine(process.stderr, 0);
    }
    write();
    if (this.shown?.isDrawn) this.shown.reader.prompt(true);
  }

  /** Replaces the open prompts. One that is missing from the list was answered elsewhere, and is withdrawn. */
  update(prompts: Prompt[]): void {
    this.prompts = prompts;
    const next = prompts.find(({ id }) => !this.answered.has(id));
    if (next?.id === this.shown?.id) return;
    this.shown?.reader.close();
    this.shown = next && { id: next.id, reader: this.ask(next) };
  }

  private ask(prompt: Prompt): Interface {
    // Without line editing, an arrow key would become part of the answer.
    const reader = createInterface({ input: process.stdin, output: process.stderr, terminal: true, historySize: 0 });
    // Line editing takes over Ctrl-C, and stops reading after Ctrl-Z.
    reader.on("SIGINT", () => process.kill(process.pid, "SIGINT"));
    reader.on("SIGCONT", () => reader.prompt());
    // Earlier lines are dropped, so that a second "y" cannot allow a call that nobody has read.
    sleep(TYPE_AHEAD_MS)
      // If the process was stalled, the timer fires before the lines have been read.
      .then(() => afterReading())
      .then(() => this.shown?.reader === reader && this.show(prompt, reader));
    return reader;
  }

  private show(prompt: Prompt, reader: Interface): void {
    this.shown = { id: prompt.id, reader, isDrawn: true };
    this.print(format(prompt));
    // Half a line that was typed ahead is dropped too.
    reader.write(null, { ctrl: true, name: "u" });
    reader.on("line", async (line) => {
      const argv = commandFor(prompt, line);
      if (!argv) return reader.prompt();
      if (this.answered.has(prompt.id)) return;
      this.answered.add(prompt.id);
      this.update(this.prompts);
      if (await this.run(argv)) return;
      this.answered.delete(prompt.id);
      this.update(this.prompts);
    });
    reader.prompt();
  }
}
