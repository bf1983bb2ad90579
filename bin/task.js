// The npm scripts for contributors. Each runs after the set-up that it needs.
import { build } from "./setup/build.js";
import { prepare } from "./setup/prepare.js";
import { provide } from "./setup/programs.js";
import { exitWithError, root, runProgram } from "./setup/shell.js";

const [task = "", ...args] = process.argv.slice(2);

/** @type {Record<string, import("./setup/prepare.js").Needs>} */
const needs = {
  check: { sandbox: false },
  // The tests need the sandboxes' base, so a build of it that failed earlier is tried again.
  test: { retry: true, meanwhile: provideForTests },
  "test:slow": { meanwhile: provideForTests },
  "test:unit": { builds: [] },
  migration: { builds: [], sandbox: false },
  prepare: { sandbox: false },
};

// npm would also install the clone's dependencies globally, overwriting the folder that it is installing into.
if (process.env.npm_config_global === "true" && process.env._PACOTE_NO_PREPARE_)
  exitWithError(
    "npm cannot build a package from git and install it globally in one step. Run `npm pack git+<url>`, then `npm install --global` on the file that it makes.",
  );
await prepare(needs[task]);
// npm runs `prepare` before it packs, and it is the only script that npm runs for a package from git.
if (task === "prepare") await build("packed").catch(({ message }) => exitWithError(message));

function provideForTests() {
  process.env.CHROMIUM = provide("chromium");
  process.env.OPENCODE1 = provide("opencode1");
  // Gitea's folder holds a git of its own, which must not replace the system's.
  const { PATH } = process.env;
  process.env.GITEA = provide("gitea");
  process.env.PATH = PATH;
  provide("ssh-keygen");
  provide("initdb");
  provide("pgbouncer");
  provide("prometheus-alertmanager");
}

/** @type {Record<string, () => string[][]>} */
const tasks = {
  check: () => [["biome", "ci", "--error-on-warnings"], ["tsc"], ["node", "prisma/migration.ts", "--check"]],
  test() {
    if (args.length === 0)
      return [
        ["playwright", "test"],
        ["vitest", "run", "--project=unit", "--project=e2e"],
      ];
    const browser = args.some((arg) => arg.includes(".spec.ts") || arg.startsWith("e2e/browser"));
    return [browser ? ["playwright", "test", ...args] : ["vitest", "run", ...args]];
  },
  "test:slow": () => [["vitest", "run", "--project=slow", "--project=repeat", "--project=opencode1", ...args]],
  "test:unit": () => [["vitest", "run", "--config=vitest.unit.config.ts", ...args]],
  bench() {
    // The sandboxed peer needs socat.
    for (const name of /** @type {const} */ (["socat", "initdb"])) provide(name);
    return [["node", "bench/main.ts", ...args]];
  },
  prepare: () => [],
  migration: () => [["node", "prisma/migration.ts", ...args]],
};

process.env.PATH = `${root}/node_modules/.bin:${process.env.PATH}`;
const steps = tasks[task]?.() ?? exitWithError(`There is no task named "${task}".`);
const passed = steps.map(([program = "", ...rest]) => runProgram(program, rest, { stdio: "inherit" }));
process.exit(passed.every(Boolean) ? 0 : 1);
