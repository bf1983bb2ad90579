import { posix } from "node:path";
import { ANY_VERSION, combine, type Guess, type SetupStep } from "./guess.ts";
import { keysAt, type RepoFiles, textAt, valueAt } from "./repo-files.ts";

const LOCKFILES = {
  "pnpm-lock.yaml": "pnpm",
  "yarn.lock": "yarn",
  "bun.lock": "bun",
  "bun.lockb": "bun",
  "package-lock.json": "npm",
  "npm-shrinkwrap.json": "npm",
};

interface Manager {
  name: string;
  version?: string;
  source: string;
}

/** Each major version of pnpm reads only its own lockfile format. */
function pnpmVersion(files: RepoFiles, folder: string): string {
  const format = Number(/^lockfileVersion: ['"]?(\d+)/m.exec(files.start(folder, "pnpm-lock.yaml"))?.[1] ?? 9);
  if (format < 9) return format < 6 ? "7" : "8";
  // pnpm 10 runs only the build scripts that a repo lists, so it would break a repo that was written for pnpm 9.
  const settings = `${files.text(folder, "package.json")}${files.text(folder, "pnpm-workspace.yaml")}`;
  const needsTen = /BuiltDependencies|allowBuilds|^(overrides|patchedDependencies|settings|minimumReleaseAge):/m;
  return needsTen.test(settings) ? "10" : "9";
}

function findManager(files: RepoFiles, folder: string, manifest: unknown): Manager {
  const source = posix.join(folder, "package.json");
  const [, name, version] = /^(npm|pnpm|yarn|bun)@([^+]+)/.exec(textAt(manifest, "packageManager") ?? "") ?? [];
  if (name) return { name, version, source };
  const [lockfile, manager] = Object.entries(LOCKFILES).find(([file]) => files.has(folder, file)) ?? [
    "package.json",
    files.has(folder, "pnpm-workspace.yaml") ? "pnpm" : "npm",
  ];
  const defaults: Record<string, string> = {
    pnpm: pnpmVersion(files, folder),
    yarn: files.has(folder, ".yarnrc.yml") ? "4" : "1",
    bun: ANY_VERSION,
  };
  const pinned = textAt(manifest, "volta", manager);
  return {
    name: manager,
    version: pinned ?? defaults[manager],
    source: pinned ? source : posix.join(folder, lockfile),
  };
}

/** The fallbacks get past a stale lockfile, and install scripts that download from a host that is not allowed. */
function installStep({ name, version }: Manager, isLocked: boolean): SetupStep {
  if (name === "npm")
    return {
      command: isLocked ? "npm ci" : "npm install --no-package-lock",
      fallback: "npm install --no-save --ignore-scripts --legacy-peer-deps",
    };
  if (name === "yarn" && !version?.startsWith("1"))
    return { command: `yarn install${isLocked ? " --immutable" : ""}`, fallback: "yarn install --mode=skip-build" };
  const lenient = { yarn: "--ignore-engines", pnpm: "--no-frozen-lockfile" }[name] ?? "--no-save";
  return {
    command: `${name} install${isLocked ? " --frozen-lockfile" : ""}`,
    fallback: `${name} install --ignore-scripts ${lenient}`,
  };
}

function hasAnythingToInstall(files: RepoFiles, folder: string, manifest: unknown): boolean {
  return (
    ["dependencies", "devDependencies", "optionalDependencies"].some((key) => keysAt(manifest, key).length > 0) ||
    ["prepare", "postinstall"].some((script) => textAt(manifest, "scripts", script)) ||
    isWorkspace(files, folder, manifest)
  );
}

function isWorkspace(files: RepoFiles, folder: string, manifest: unknown): boolean {
  return valueAt(manifest, "workspaces") !== undefined || files.has(folder, "pnpm-workspace.yaml");
}

function guessProject(files: RepoFiles, folder: string): Guess {
  const manifest = files.json(folder, "package.json");
  const manager = findManager(files, folder, manifest);
  const isLocked = Object.entries(LOCKFILES).some(([file, name]) => name === manager.name && files.has(folder, file));
  const node = textAt(manifest, "volta", "node") ?? textAt(manifest, "engines", "node") ?? ANY_VERSION;
  return {
    tools: [
      { name: "node", version: node, source: posix.join(folder, "package.json"), prefer: process.versions.node },
      ...(manager.version ? [{ ...manager, version: manager.version }] : []),
    ],
    steps: hasAnythingToInstall(files, folder, manifest) ? [{ ...installStep(manager, isLocked), folder }] : [],
  };
}

export function guessNode(files: RepoFiles): Guess {
  const folders = files.projects(["package.json"]);
  // An app often keeps its client or its server in a folder with a lockfile of its own.
  if (folders[0] === "." && !isWorkspace(files, ".", files.json(".", "package.json")))
    folders.push(...files.foldersWith(Object.keys(LOCKFILES)).filter((folder) => !folder.includes("/")));
  return combine(folders.map((folder) => guessProject(files, folder)));
}
