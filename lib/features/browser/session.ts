import { createInterface } from "node:readline";
import { z } from "zod";
import { AppError } from "#core/errors.ts";
import { writeLine } from "#core/json-lines.ts";
import { LENT_PROGRAMS } from "#machine/sandbox/root/lent-programs.ts";
import type { Sandbox, SandboxProcess } from "#machine/sandbox/sandbox.ts";
import { type Action, DRIVER, type Outcome } from "./actions.ts";

const INSTALL_TIMEOUT_MS = 10 * 60_000;
const ACTION_TIMEOUT_MS = 120_000;
const MAX_REPLY_BYTES = 1_000_000;

/** Prints the path of Chromium as its last line, and installs it first if there is none. */
const PROVIDE_CHROMIUM = `
find() { command -v chromium-headless-shell || command -v chromium || command -v chromium-browser || command -v google-chrome; }
find && exit
[ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || {
  echo "This sandbox has no Chromium, and cannot install it with apt. An admin can install it on the server, or list its folder in sandbox.toolchains."
  exit 1
}
grep -qsx ID=ubuntu /etc/os-release && {
  echo "Ubuntu has Chromium only as a snap, which cannot run in a sandbox. Set the repo's environment.image to debian:bookworm."
  exit 1
}
install() { apt-get install -qq -y -o DPkg::Lock::Timeout=300 --no-install-recommends "$1" fonts-liberation fonts-noto-color-emoji; }
apt-get update -qq
install chromium-headless-shell || install chromium || exit
find`;

/** The driver shares its sandbox with the model's commands, so its replies are not trusted. */
const outcome = z.object({ text: z.string(), isError: z.boolean().optional(), screenshot: z.string().optional() });

interface Driver {
  process: SandboxProcess;
  replies: AsyncIterator<string>;
  unreadBytes: number;
}

const drivers = new WeakMap<Sandbox, Driver>();

async function startDriver(sandbox: Sandbox, signal: AbortSignal): Promise<Driver> {
  const request = { argv: ["sh", "-c", PROVIDE_CHROMIUM], timeoutMs: INSTALL_TIMEOUT_MS, maxBytes: 4000 };
  const { output, cut, exitCode } = await sandbox.call("exec", request, signal);
  const ending = (cut?.tail ?? output).trim();
  if (exitCode !== 0) throw new AppError("unavailable", `The browser could not be installed. ${ending}`);

  // The repo's own Node may be too old for Playwright.
  const argv = [`${LENT_PROGRAMS}/node`, DRIVER, ending.split("\n").at(-1) ?? ""];
  const process = sandbox.spawn({ argv, cwd: "/", env: { NODE_OPTIONS: "" } });
  const driver = { process, replies: createInterface(process.stdout)[Symbol.asyncIterator](), unreadBytes: 0 };
  process.stdout.on("data", ({ length }: Buffer) => {
    driver.unreadBytes += length;
    if (driver.unreadBytes > MAX_REPLY_BYTES) process.kill();
  });
  drivers.set(sandbox, driver);
  process.exited.then(() => drivers.get(sandbox) === driver && drivers.delete(sandbox));
  return driver;
}

/** Performs one action in the sandbox's browser, which starts on first use. Calls must not overlap. */
export async function performAction(sandbox: Sandbox, action: Action, callSignal: AbortSignal): Promise<Outcome> {
  const driver = drivers.get(sandbox) ?? (await startDriver(sandbox, callSignal));
  const { process, replies } = driver;
  const signal = AbortSignal.any([callSignal, AbortSignal.timeout(ACTION_TIMEOUT_MS)]);
  signal.throwIfAborted();
  signal.addEventListener("abort", process.kill);
  driver.unreadBytes = 0;
  writeLine(process.stdin, action);
  const reply = await replies.next().finally(() => signal.removeEventListener("abort", process.kill));
  if (!reply.done) return outcome.parse(JSON.parse(reply.value));
  const { stderr } = await process.exited;
  const cause = signal.aborted ? "The page did not respond, so the browser was closed" : "The browser stopped";
  throw new AppError("unavailable", `${cause}. The next "open" starts it again. ${stderr}`.trim());
}

/** Frees the memory of a browser whose run has ended, in a sandbox that a preview keeps open. */
export const closeBrowser = (sandbox: Sandbox): void => void drivers.get(sandbox)?.process.stdin.end();
