import createSpinner, { type Spinner } from "yocto-spinner";
import { stripControls } from "./controls.ts";

export const SIGNAL_EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;

/** The one line on stderr that shows what a run is doing, and for how long the command has waited. */
export class ProgressLine {
  private readonly began = Date.now();
  private spinner?: Spinner;
  private clock?: NodeJS.Timeout;
  private doing = "";
  private isGuarded = false;

  show(doing: string): void {
    this.doing = stripControls(doing).replace(/\s+/g, " ");
    if (!this.isGuarded) this.clearAtExit();
    this.spinner ??= createSpinner({ handleSignals: false }).start();
    this.clock ??= setInterval(() => this.draw(), 1000).unref();
    this.draw();
  }

  /** Call this before anything else is written. */
  clear(): void {
    clearInterval(this.clock);
    this.spinner?.stop();
    [this.spinner, this.clock] = [undefined, undefined];
  }

  /** The spinner hides the cursor, which would stay hidden in the shell. */
  private clearAtExit(): void {
    this.isGuarded = true;
    process.prependOnceListener("exit", () => this.clear());
    // This exits only if no other handler exists, because a CLI with no server must first stop its run.
    for (const [signal, code] of Object.entries(SIGNAL_EXIT_CODES))
      process.on(signal, () => process.listenerCount(signal) === 1 && process.exit(code));
  }

  private draw(): void {
    const seconds = Math.round((Date.now() - this.began) / 1000);
    const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    if (this.spinner) this.spinner.text = `${time} ${this.doing}`.slice(0, Math.max(20, process.stderr.columns - 3));
  }
}
