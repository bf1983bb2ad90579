import { AppError } from "#core/errors.ts";
import type { HostProcess } from "#machine/sandbox/host.ts";
import type { Host } from "./contract.ts";

const START_WITHIN_MS = 120_000;

export interface WatchedProcess extends Pick<Host, "exited" | "stop"> {
  /** Returns the result of `work`, or rejects if the host dies or hangs first. Any failure stops the host. */
  starting<Result>(work: Promise<Result>): Promise<Result>;
}

export function watchProcess(title: string, { child }: HostProcess): WatchedProcess {
  let errorOutput = "";
  child.stderr.on("data", (chunk) => {
    errorOutput = (errorOutput + chunk).slice(-2000);
  });
  child.stdin.on("error", () => {});
  child.on("error", (error) => {
    errorOutput = error.message;
  });
  const exited = new Promise<void>((resolve) => child.once("close", () => resolve()));
  const stop = (): void => void child.kill("SIGKILL");
  return {
    exited,
    stop,
    async starting(work) {
      const timer = setTimeout(stop, START_WITHIN_MS);
      const died = exited.then(() =>
        Promise.reject(new AppError("unavailable", `${title} did not start. ${errorOutput.trim()}`)),
      );
      try {
        return await Promise.race([work, died]);
      } catch (error) {
        stop();
        throw error;
      } finally {
        clearTimeout(timer);
      }
    },
  };
}
