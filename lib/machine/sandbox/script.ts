import { once } from "node:events";
import type { Readable } from "node:stream";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { readLimited } from "#core/read-limited.ts";
import type { Services } from "#core/services.ts";
import { BOT_IDENTITY } from "#machine/git/constants.ts";
import { bindMounts, spawnConfined } from "./bubblewrap.ts";
import { SYSTEM_PATH, shellMounts } from "./host-system.ts";
import { Limiter } from "./limits/limits.ts";
import { canBeRoot } from "./probe.ts";

const TIMEOUT_MS = 15 * 60_000;

export interface SandboxScript {
  /** The name shown to users if the script fails. */
  name: string;
  script: string;
  /** Host folders to mount, keyed by their path in the sandbox. */
  readOnly?: Record<string, string>;
  writable: Record<string, string>;
  env?: Record<string, string>;
  stdin?: Uint8Array | string;
  /** Output past this is dropped. */
  maxBytes?: number;
  /** Runs the script at low priority, so that it does not slow the steps of live runs. */
  background?: boolean;
  signal?: AbortSignal;
}

/**
 * Lowers the priority. The autogroup is set too, because niceness has no effect where the kernel schedules by session.
 */
const LOWER_PRIORITY = "{ renice 10 $$; echo 10 >/proc/self/autogroup; } >/dev/null 2>&1 || true";

/**
 * Stands in for git-lfs, which would write to the checkout. A file that the mirror has in LFS becomes its pointer, and so
 * counts as unchanged. Any other is kept whole, so that a checkpoint holds its content.
 */
const LFS_CLEAN = `file=$(mktemp); cat >$file; id=$(sha256sum <$file | cut -c-64)
if [ -f /opt/mirror.git/lfs/objects/$(echo $id | cut -c-2)/$(echo $id | cut -c3-4)/$id ]
then printf "version https://git-lfs.github.com/spec/v1\\noid sha256:$id\\nsize $(stat -c %%s $file)\\n"
else cat $file; fi; rm $file`;

/** A checkout's config could name programs for git to run. */
const GIT_SETTINGS = {
  GIT_CONFIG_PARAMETERS: [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "maintenance.auto=false",
    "core.quotePath=false",
    `filter.lfs.clean=${LFS_CLEAN}`,
    "filter.lfs.required=false",
  ]
    .map((setting) => `'${setting}'`)
    .join(" "),
  ...BOT_IDENTITY,
};

async function firstBytes(stream: Readable, limit: number): Promise<string> {
  const { bytes } = await readLimited(stream.iterator({ destroyOnReturn: false }), limit);
  // Discard the rest, so that the script does not block on a full pipe.
  stream.resume();
  return String(bytes);
}

/**
 * Runs one of the server's scripts on files that a model may have written, and returns its stdout. The script gets its
 * own sandbox, which has no network and which the model's processes cannot touch.
 */
export async function runSandboxScript({ env, config }: Services, chore: SandboxScript): Promise<string> {
  const signal = AbortSignal.any([AbortSignal.timeout(TIMEOUT_MS), ...(chore.signal ? [chore.signal] : [])]);
  signal.throwIfAborted();
  const limiter = new Limiter(config.current.sandbox, { cgroup: false });
  const child = spawnConfined(
    {
      mounts: [
        ...shellMounts(env),
        ...bindMounts("--ro-bind", chore.readOnly),
        ...bindMounts("--bind", chore.writable),
      ],
      // An agent that is root may have given its files to another user.
      asRoot: canBeRoot(),
      cwd: "/",
      env: { PATH: SYSTEM_PATH, HOME: "/tmp", LC_ALL: "C", ...GIT_SETTINGS, ...chore.env },
      // git reads safe.directory only from a file.
      command: [
        "bash",
        "--norc",
        "-euc",
        `printf '[safe]\\ndirectory=*\\n' >~/.gitconfig\n${chore.background ? LOWER_PRIORITY : ""}\n${chore.script}`,
      ],
    },
    limiter.script(),
  );
  const kill = (): boolean => child.kill("SIGKILL");
  signal.addEventListener("abort", kill);
  limiter.watch(child.pid ?? 0, kill);
  child.stdin.on("error", () => {}).end(chore.stdin);
  const [output, stderr, [code]] = await Promise.all([
    firstBytes(child.stdout, chore.maxBytes ?? MIB),
    firstBytes(child.stderr, 2000),
    once(child, "close"),
  ]).finally(() => {
    limiter.release();
    signal.removeEventListener("abort", kill);
  });
  if (code !== 0)
    throw new AppError("unavailable", `${chore.name} failed: ${stderr.slice(0, 2000).trim() || "it was stopped."}`);
  return output;
}
