import createSpinner, { type Spinner } from "yocto-spinner";
import { stripControls } from "./controls.ts";

/** The one line on stderr that shows what a run is doing, and for how long the command has waited. */
export class ProgressLine {
  private readonly began = Date.now();
  private spinner?: Spinner;
  private clock?: NodeJS.Timeout;
  private doing = "";

  show(doing: string): void {
    this.doing = stripControls(doing).replace(/\s+/g, " ");
    this.spinner ??= createSpinner().start();
    this.clock ??= setInterval(() => this.draw(), 1000).unref();
    this.draw();
  }

  /** Call this before anything else is written. */
  clear(): void {
    clearInterval(this.clock);
    this.spinner?.stop();
    [this.spinner, this.clock] = [undefined, undefined];
  }

  private draw(): void {
    const seconds = Math.round((Date.now() - this.began) / 1000);
    const time = `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`;
    if (this.spinner) this.spinner.text = `${time} ${this.doing}`.slice(0, Math.max(20, process.stderr.columns - 3));
  }
}
