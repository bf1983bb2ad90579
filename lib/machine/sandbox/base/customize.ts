// What every system needs in order to be a sandbox's root, whether it is the default base or an image.
import { once } from "node:events";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { AppError } from "#core/errors.ts";
import { type Confinement, SYSTEM_FOLDERS, spawnConfined, systemMounts, tmpfs } from "../bubblewrap.ts";
import { HOME, ROOT_PATH } from "../layout.ts";

/** Where a script that runs on the host's programs finds the folder of the system that it is building. */
export const BUILDING = "/opt/system";

export interface BuildStep extends Partial<Pick<Confinement, "root" | "mounts" | "env" | "network">> {
  script: string;
  stdin?: Readable | AsyncIterable<Uint8Array>;
  onOutput?(text: string): void;
}

/** Runs a script as root of the range of ids, so that the files that it creates get their right owners. */
export async function runBuildStep({
  script,
  stdin,
  onOutput,
  mounts = [],
  env,
  ...options
}: BuildStep): Promise<void> {
  const child = spawnConfined({
    ...options,
    asRoot: true,
    mounts: [...tmpfs("/tmp"), ...mounts],
    cwd: "/",
    env: { PATH: ROOT_PATH, LC_ALL: "C", DEBIAN_FRONTEND: "noninteractive", ...env },
    command: ["/bin/bash", "--norc", "-euc", `umask 022\n${script}`],
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (chunk) => {
      output = (output + chunk).slice(-1000);
      onOutput?.(String(chunk));
    });
  const [sent, closed] = await Promise.allSettled([pipeline(stdin ?? [], child.stdin), once(child, "close")]);
  // A program may stop reading before the padding at the end of its input.
  if (sent.status === "rejected" && !["EPIPE", "ECONNRESET", "ERR_STREAM_PREMATURE_CLOSE"].includes(sent.reason.code))
    throw sent.reason;
  if (closed.status === "rejected") throw closed.reason;
  if (closed.value[0] !== 0) throw new AppError("unavailable", output.trim().split("\n").slice(-5).join("\n"));
}

/** Returns the mounts for a step that works on a system's folder from outside, with the host's programs. */
export function fromOutside(folder: string): string[] {
  return [...systemMounts([...SYSTEM_FOLDERS, "/etc/alternatives", "/etc/ld.so.cache"]), "--bind", folder, BUILDING];
}

/** The real sudo would drop the proxy's variables, and cannot gain privileges in a sandbox anyway. */
const SUDO = `#!/bin/sh
# Commands in this sandbox already run as root, so this only changes to the user that -u names.
user=root shell=
while [ $# -gt 0 ]; do
  case $1 in
    --) shift; break ;;
    --user=*) user=\${1#*=} ;;
    --user | -u | -[EHinsS]*u) case $1 in -*[is]*u) shell=1 ;; esac; user=$2; shift ;;
    -u?*) user=\${1#-u} ;;
    -g | -p | --group | --prompt) shift ;;
    -v | -k | -K | -l | --validate) exit 0 ;;
    -i | -s | --login | --shell) shell=1 ;;
    -*) ;;
    *) break ;;
  esac
  shift
done
if [ $# -eq 0 ]; then
  [ -n "$shell" ] || { echo "usage: sudo [-u user] command" >&2; exit 1; }
  set -- bash
fi
if [ "$(id -u)" != 0 ]; then echo "sudo: only root can use sudo in this sandbox" >&2; exit 1; fi
[ "$user" != root ] || exec env "$@"
entry=$(getent passwd "\${user#\\#}") || { echo "sudo: unknown user $user" >&2; exit 1; }
IFS=: read -r name _ uid gid _ home _ <<END
$entry
END
exec setpriv --reuid="$uid" --regid="$gid" --init-groups --inh-caps=-all env HOME="$home" USER="$name" LOGNAME="$name" "$@"
`;

const FILES: Record<string, string> = {
  "usr/local/bin/sudo": SUDO,
  // Packages must not start their services while they are being installed.
  "usr/sbin/policy-rc.d": "#!/bin/sh\nexit 101\n",
  "etc/hosts": "127.0.0.1 localhost sandbox\n::1 localhost\n",
  "etc/hostname": "sandbox\n",
  "etc/apt/apt.conf.d/90switchboard": [
    'APT::Get::Assume-Yes "true";',
    'APT::Install-Recommends "false";',
    'APT::Keep-Downloaded-Packages "false";',
    'Acquire::Languages "none";',
    'Acquire::GzipIndexes "true";',
    'Dpkg::Use-Pty "false";\n',
  ].join("\n"),
  "etc/dpkg/dpkg.cfg.d/switchboard": [
    "force-unsafe-io",
    ...["doc/*", "info/*", "locale/*/*", "man/*/*"].map((path) => `path-exclude=/usr/share/${path}`),
    "path-include=/usr/share/doc/*/copyright\n",
  ].join("\n"),
};

/** Adds the sandbox's own files to the system in this folder. */
export function customize(folder: string): Promise<void> {
  const writes = Object.entries(FILES).map(
    ([path, content], index) => `put ${path} "$FILE_${index}" ${content.startsWith("#!") ? 755 : 644}`,
  );
  return runBuildStep({
    mounts: fromOutside(folder),
    env: Object.fromEntries(Object.values(FILES).map((content, index) => [`FILE_${index}`, content])),
    script: `
cd ${BUILDING}/root
# A link to an absolute path leads out of the system here, to something read-only, and that file is skipped.
put() { mkdir -p "\${1%/*}" && rm -f "$1" && printf %s "$2" >"$1" && chmod "$3" "$1" || true; }
${writes.join("\n")}
[ -e var/tmp ] || install -d -m 1777 var/tmp
# Java and ssh take the home folder from this file, and not from HOME.
[ -f etc/passwd ] || put etc/passwd $'root:x:0:0:root:/root:/bin/sh\\n' 644
sed -i 's|^\\(root:.*\\):/root:|\\1:${HOME}:|' etc/passwd`,
  });
}
