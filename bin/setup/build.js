import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { exitWithError, root } from "./shell.js";

/**
 * A step runs again when its inputs change. Its stamp file is stored with its outputs, so deleting them also reruns the
 * step.
 */
const sourceSteps = [
  {
    title: "Installing packages",
    inputs: ["package-lock.json"],
    stamp: "node_modules/.stamp",
    command: ["npm", "ci", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"],
  },
  {
    title: "Generating the database client",
    inputs: ["package-lock.json", "prisma/schema"],
    stamp: "lib/platform/db/generated/.stamp",
    command: ["node", "node_modules/prisma/build/index.js", "generate", "--no-hints", "--schema", "prisma/schema"],
  },
];

const compileSteps = [
  {
    title: "Building the server",
    inputs: ["package-lock.json", "lib", "bin/setup/bundle.js"],
    stamp: "dist/.stamp",
    command: ["node", "bin/setup/bundle.js"],
  },
  {
    title: "Building the pages",
    // Pages import only types from the other folders of lib/.
    inputs: ["package-lock.json", "next.config.ts", "postcss.config.js", "proxy.ts", "app", "components", "lib/core"],
    stamp: ".next/.stamp",
    command: ["node", "node_modules/next/dist/bin/next", "build"],
  },
];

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

/**
 * Brings a checkout's build up to date. Does nothing in an installed package, which is prebuilt and has no lockfile.
 * Without `compile`, it only installs the packages and generates the database client.
 * @type {(compile: boolean) => void}
 */
export function build(compile) {
  if (!existsSync(join(root, "package-lock.json"))) return;
  const env = {
    ...process.env,
    NEXT_TELEMETRY_DISABLED: "1",
    CHECKPOINT_DISABLE: "1",
    // Generating the client needs no engine, but Prisma downloads one unless this variable points to a program.
    PRISMA_SCHEMA_ENGINE_BINARY: process.execPath,
  };
  for (const { title, inputs, stamp, command } of [...sourceSteps, ...(compile ? compileSteps : [])]) {
    const path = join(root, stamp);
    const current = fingerprint(inputs);
    if (existsSync(path) && readFileSync(path, "utf8") === current) continue;
    const [program = "", ...args] = command;
    if (program !== "npm" || !calledByInstall) {
      console.error(`${title}…`);
      const { status, output, error } = spawnSync(program, args, {
        cwd: root,
        env,
        encoding: "utf8",
        maxBuffer: 2 ** 28,
      });
      if (status !== 0) exitWithError(`${error?.message ?? output.join("")}\n${title} failed.`);
    }
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, current);
  }
}
