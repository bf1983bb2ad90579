// Builds the default base from the host's own apt sources, so it needs no registry that the host does not already use.
import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { removeFolder } from "../ids.ts";
import { findProgram } from "../programs.ts";
import { makeOwnedFolder } from "../root/overlay.ts";
import { systemRoot } from "../root/systems.ts";
import { BUILDING, customize, fromOutside, runBuildStep } from "./customize.ts";

export const BASE_PACKAGES: readonly string[] = [
  ...["ca-certificates", "curl", "git", "netbase", "patch", "procps", "tzdata", "unzip", "xz-utils"],
  ...["gcc", "g++", "libc6-dev", "make", "pkg-config"],
  ...["python3", "python3-dev", "python3-pip", "python3-venv", "python-is-python3"],
];

/** Shows what the build is doing, and how much of that step is done if it is known. */
export type Progress = (step: string, percent?: number) => void;

const TARGET_FORMAT = "$(ORIGIN)|$(REPO_URI)|$(RELEASE)|$(COMPONENT)";

/** Returns a sources.list of the distribution's own archives. Other sources need keys or logins that stay on the host. */
export function distributionSources(targets: string): string {
  const lines = targets.split("\n").flatMap((line) => {
    const [origin = "", address = "", release, component] = line.split("|");
    const isOwn = /^(Debian|Ubuntu)$/.test(origin) && /^(https?|mirror\+file):/.test(address);
    return isOwn ? [`deb ${address} ${release} ${component}\n`] : [];
  });
  return [...new Set(lines)].join("");
}

/** Returns the sources as a sandbox can use them: without logins, and with a list of mirrors replaced by its first. */
export function sourcesForSandbox(sources: string): string {
  const firstMirror = (_address: string, file: string): string =>
    /^https?:\S+/m.exec(readFileSync(file.replace(/\/$/, ""), "utf8"))?.[0] ?? "";
  return sources.replace(/mirror\+file:\/*(\/\S+)/g, firstMirror).replace(/\/\/[^/\s]*@/g, "//");
}

/** Returns a function that runs the host's apt-get with its state in a folder, as if nothing were installed. */
function hostApt(folder: string): (...args: string[]) => Promise<string> {
  for (const name of ["lists", "archives"]) mkdirSync(join(folder, name, "partial"), { recursive: true });
  writeFileSync(join(folder, "status"), "");
  const options = [
    ...[`Dir::State=${folder}`, `Dir::State::status=${folder}/status`, `Dir::Cache=${folder}`],
    ...["Debug::NoLocking=1", "APT::Sandbox::User=root", "Acquire::Languages=none", "Acquire::GzipIndexes=true"],
    "Acquire::Retries=3",
  ].flatMap((option) => ["-o", option]);
  return (...args) =>
    promisify(execFile)("apt-get", ["-qy", ...options, ...args], { maxBuffer: 2 ** 26 }).then(
      ({ stdout }) => stdout,
      ({ stderr, message }) =>
        Promise.reject(
          new Error(
            String(stderr || message)
              .trim()
              .slice(-500),
          ),
        ),
    );
}

/** Unpacks the essential packages by hand, since dpkg itself is among them. */
const UNPACK = `
cd ${BUILDING}/root
for name in bin sbin lib $([ "$(uname -m)" != x86_64 ] || echo lib64); do mkdir -p usr/$name; ln -s usr/$name $name; done
for file in ../apt/essential/*.deb; do dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink; done
mkdir -p var/lib/dpkg var/lib/apt/lists/partial
touch var/lib/dpkg/status
for name in passwd group; do cp usr/share/base-passwd/$name.master etc/$name; done
ln -s mawk usr/bin/awk
cp ../apt/sandbox.list etc/apt/sources.list
cp ../apt/dates.conf etc/apt/apt.conf.d/80dates
cp -r ../apt/kept-lists/. var/lib/apt/lists`;

const INSTALL = `
cd /tmp/apt
for name in base-passwd base-files dpkg libc6; do dpkg --force-depends --install essential/"$name"_*.deb; done
dpkg --force-depends --skip-same-version --unpack essential/*.deb
dpkg --force-depends --configure --pending
apt-get -o Dir::Etc::SourceList=/dev/null install ./archives/*.deb`;

/** Lets pip install into the system, which is the thread's own, and prepares apt's cache so that no thread has to. */
export const FINISH = "rm -f /usr/lib/python3*/EXTERNALLY-MANAGED; apt-cache gencaches";

export async function buildFromApt(folder: string, progress: Progress): Promise<void> {
  if (!findProgram("apt-get")) throw new Error("This machine has no apt.");
  const state = join(folder, "apt");
  const inState = (...names: string[]): string => join(state, ...names);
  const aptGet = hostApt(state);
  progress("Reading the host's apt sources");
  // A third party's source that fails does not matter.
  await aptGet("update").catch(() => {});
  const sources = distributionSources(await aptGet("indextargets", "--format", TARGET_FORMAT, "Identifier: Packages"));
  if (!sources) throw new Error("apt could read no archive of Debian or Ubuntu.");
  writeFileSync(inState("host.list"), sources);
  writeFileSync(inState("sandbox.list"), sourcesForSandbox(sources));
  // A frozen mirror works only with the host's settings for out-of-date lists.
  const { stdout } = await promisify(execFile)("apt-config", [
    "dump",
    "Acquire::Check-Valid-Until",
    "Acquire::Check-Date",
  ]);
  writeFileSync(inState("dates.conf"), stdout);

  progress("Downloading packages");
  const onlyOwn = ["-o", `Dir::Etc::SourceList=${inState("host.list")}`, "-o", "Dir::Etc::SourceParts=/dev/null"];
  const download = (...names: string[]): Promise<string> =>
    aptGet(...onlyOwn, "install", "--download-only", "--no-install-recommends", ...names);
  const packages = (): string[] => readdirSync(inState("archives")).filter((name) => name.endsWith(".deb"));
  // Debian 12 would otherwise choose usrmerge, which converts a system that is already merged.
  const essential = ["?essential", "apt", "mawk", "?exact-name(usr-is-merged)"];
  await download(...essential);
  const first = packages();
  await download(...essential, ...BASE_PACKAGES);
  const total = packages().length;
  mkdirSync(inState("essential"));
  for (const name of first) renameSync(inState("archives", name), inState("essential", name));
  mkdirSync(inState("kept-lists"));
  const lists = await aptGet(...onlyOwn, "indextargets", "--format", "$(FILENAME)", "Identifier: Packages");
  for (const name of readdirSync(inState("lists")))
    if (lists.includes(`/${name}\n`) || (name.endsWith("_InRelease") && lists.includes(`/${name.slice(0, -9)}`)))
      copyFileSync(inState("lists", name), inState("kept-lists", name));

  progress(`Installing ${total} packages`, 0);
  const root = makeOwnedFolder(systemRoot(folder));
  await runBuildStep({ mounts: fromOutside(folder), script: UNPACK });
  await customize(folder);
  let steps = 0;
  await runBuildStep({
    root,
    mounts: ["--ro-bind", state, "/tmp/apt"],
    script: `${INSTALL}\n${FINISH}`,
    onOutput(text) {
      steps += text.match(/^(Unpacking|Setting up) /gm)?.length ?? 0;
      progress(`Installing ${total} packages`, Math.min(100, (50 * steps) / total));
    },
  });
  // Installing base-passwd puts root's home folder back.
  await customize(folder);
  await removeFolder(state);
}
