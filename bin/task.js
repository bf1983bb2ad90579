// The npm scripts for contributors. Each runs after the set-up that it needs.
import { prepare } from "./setup/prepare.js";
import { provide } from "./setup/programs.js";
import { exitWithError, root, runProgram } from "./setup/shell.js";

const [task = "", ...args] = process.argv.slice(2);
// The tests need the sandboxes' base, so a build of it that failed earlier is tried again.
await prepare({ compile: task !== "test:unit", retry: task === "test" });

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
    provideForTests();
    if (args.length === 0)
      return [
        ["playwright", "test"],
        ["vitest", "run", "--project=unit", "--project=e2e"],
      ];
    const browser = args.some((arg) => arg.includes(".spec.ts") || arg.startsWith("e2e/browser"));
    return [browser ? ["playwright", "test", ...args] : ["vitest", "run", ...args]];
  },
  "test:slow"() {
    provideForTests();
    return [["vitest", "run", "--project=slow", "--project=opencode1", ...args]];
  },
  "test:unit": () => [["vitest", "run", "--config=vitest.unit.config.ts", ...args]],
  bench() {
    // The sandboxed peer needs socat.
    for (const name of /** @type {const} */ (["socat", "initdb"])) provide(name);
    return [["node", "bench/main.ts", ...args]];
  },
  migration: () => [["node", "prisma/migration.ts", ...args]],
};

process.env.PATH = `${root}/node_modules/.bin:${process.env.PATH}`;
const steps = tasks[task]?.() ?? exitWithError(`There is no task named "${task}".`);
const passed = steps.map(([program = "", ...rest]) => runProgram(program, rest, { stdio: "inherit" }));
process.exit(passed.every(Boolean) ? 0 : 1);
