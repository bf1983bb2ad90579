import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { isCheckout, isWindows, root, startProgram } from "./shell.js";

/**
 * A step runs again when its inputs change. Its stamp file is stored with its outputs, so deleting them also reruns the
 * step.
 */
const steps = {
  packages: {
    title: "Installing packages",
    inputs: ["package-lock.json"],
    stamp: "node_modules/.stamp",
    command: ["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
  },
  database: {
    title: "Generating the database client",
    inputs: ["package-lock.json", "prisma/schema"],
    stamp: "lib/platform/db/generated/.stamp",
    command: ["node", "node_modules/prisma/build/index.js", "generate", "--no-hints", "--schema", "prisma/schema"],
  },
  server: {
    title: "Building the server",
    inputs: ["package-lock.json", "lib", "bin/setup/bundle.js"],
    stamp: "dist/.stamp",
    command: ["node", "bin/setup/bundle.js"],
  },
  pages: {
    title: "Building the pages",
    // Pages import only types from the other folders of lib/.
    inputs: ["package-lock.json", "next.config.ts", "postcss.config.js", "proxy.ts", "app", "components", "lib/core"],
    stamp: ".next/.stamp",
    command: ["node", "node_modules/next/dist/bin/next", "build"],
  },
  packed: {
    title: "Collecting the files that the package ships",
    inputs: ["dist/.stamp", ".next/.stamp", "package.json", "prisma/migrations", "bin/setup/pack.js"],
    stamp: "packed/.stamp",
    command: ["node", "bin/setup/pack.js"],
  },
};

/** @typedef {keyof typeof steps} Step */

/** True when `npm install` or `npm ci` runs our `prepare` script, in which case the packages are already installed. */
const calledByInstall =
  process.env.npm_lifecycle_event === "prepare" &&
  existsSync(join(root, "node_modules/.package-lock.json")) &&
  process.env.npm_command !== "pack";

/** @type {(path: string) => string[]} */
function filesUnder(path) {
  if (!statSync(join(root, path)).isDirectory()) return /\.test\.tsx?$/.test(path) ? [] : [path];
  return readdirSync(join(root, path)).flatMap((name) => filesUnder(join(path, name)));
}

/** @type {(inputs: string[]) => string} */
function fingerprint(inputs) {
  const hash = createHash("sha1");
  for (const file of inputs.flatMap(filesUnder)) hash.update(file).update(readFileSync(join(root, file)));
  return hash.digest("hex");
}

/** In a container or in CI, Next makes this folder for its telemetry's settings, even with telemetry off. */
function removeEmptyCache() {
  const folder = join(root, "cache");
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory() && readdirSync(folder).length === 0) rmdirSync(folder);
}

/**
 * Brings one step of a checkout's build up to date, and rejects with its output if it fails. It does nothing in an
 * installed package.
 * @type {(step: Step) => Promise<void>}
 */
export async function build(step) {
  if (!isCheckout) return;
  const { title, inputs, stamp, command } = steps[step];
  const path = join(root, stamp);
  const current = fingerprint(inputs);
  if (existsSync(path) && readFileSync(path, "utf8") === current) return;
  if (step !== "packages" || !calledByInstall) {
    console.error(`${title}…`);
    const env = {
      ...process.env,
      NEXT_TELEMETRY_DISABLED: "1",
      CHECKPOINT_DISABLE: "1",
      // Generating the client needs no engine, but Prisma downloads one unless this variable points to a program.
      PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
      // `npm pack --dry-run` and `npm install --global` pass their options on to the npm that this starts.
      npm_config_dry_run: "false",
      npm_config_global: "false",
    };
    // On Windows npm is a batch file, which only a shell can run.
    const [program = "", ...args] = isWindows ? [command.join(" ")] : command;
    // A step's own output is shown only if it fails, and on a slow machine it can take minutes.
    const began = Date.now();
    const timer = setInterval(() => console.error(`  ${title}… ${Math.round((Date.now() - began) / 1000)} s`), 20_000);
    const { ok, output } = await startProgram(program, args, {
      env,
      shell: isWindows,
      stdio: ["ignore", "pipe", "pipe"],
    });
    clearInterval(timer);
    if (step === "pages") removeEmptyCache();
    if (!ok) throw new Error(`${output}\n${title} failed.`);
  }
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, current);
}
