import { rmSync } from "node:fs";
import { relative } from "node:path";
import esbuild from "esbuild";

/**
 * The packages that every server loads as it starts. Node takes several times longer to load their hundreds of files
 * than one bundle. Other packages are loaded when they are first needed.
 */
const LOADED_AT_START = [
  ...["zod", "undici", "yaml", "pino", "semver", "diff", "unbash", "smol-toml", "fast-xml-parser"],
  ...["pg", "pg-boss", "@prisma/adapter-pg"],
  ...["mdast-util-from-markdown", "mdast-util-gfm", "micromark-extension-gfm"],
];

/** @type {import("esbuild").Plugin} */
const leaveOtherPackagesOut = {
  name: "external",
  setup: (build) =>
    build.onResolve({ filter: /^[@a-z]/ }, ({ path, importer, kind }) => {
      const isOurs = kind !== "entry-point" && !relative(".", importer).includes("node_modules");
      // A CommonJS package would lose its named exports in a chunk of its own, so `import()` never gets a bundled one.
      const isBundled = kind === "import-statement" && LOADED_AT_START.includes(path);
      return isOurs && !isBundled ? { external: true } : undefined;
    }),
};

/**
 * Returns esbuild's options for each of the server's bundles.
 * @type {(outdir: string, build: "production" | "dev") => import("esbuild").BuildOptions[]}
 */
export function bundles(outdir, build) {
  const define = { "process.env.SWITCHBOARD_BUILD": JSON.stringify(build) };
  /** @type {import("esbuild").BuildOptions} */
  const shared = { bundle: true, platform: "node", format: "esm", logLevel: "warning", outdir, define };
  /** @type {import("esbuild").BuildOptions} */
  const withPackages = {
    ...shared,
    define: { ...define, __dirname: "import.meta.dirname" },
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  };
  // V8 keeps a program's source in memory, at two bytes a character if even a comment has one outside Latin-1.
  const compact = { minifyWhitespace: true, lineLimit: 200, legalComments: /** @type {const} */ ("external") };
  return [
    {
      ...withPackages,
      ...compact,
      entryPoints: {
        cli: "lib/server/main.ts",
        base: "lib/machine/sandbox/base/main.ts",
        database: "lib/platform/db/embedded/thread.ts",
        "secret-scan": "lib/machine/git/push/secret-worker.ts",
        attach: "lib/surfaces/attach/terminal/main.ts",
      },
      plugins: [leaveOtherPackagesOut],
      splitting: true,
    },
    // These programs must be small and quick. CommonJS avoids the time and memory that the ES module loader takes.
    {
      ...shared,
      format: "cjs",
      outExtension: { ".js": ".cjs" },
      entryPoints: {
        browser: "lib/features/browser/driver/main.ts",
        exec: "lib/machine/sandbox/exec/main.ts",
        gateway: "lib/machine/sandbox/gateway/main.ts",
        spawner: "lib/machine/shells/spawner.ts",
      },
    },
    // These programs run outside the server, mostly without access to node_modules, so their dependencies are bundled.
    {
      ...withPackages,
      ...compact,
      entryPoints: { main: "lib/engine/harness/pi/host/main.ts" },
      outdir: `${outdir}/pi`,
      // Half of pi is loaded on demand, and most of that is never needed in a host.
      splitting: true,
      outExtension: { ".js": ".mjs" },
    },
    {
      ...withPackages,
      entryPoints: {
        client: "lib/surfaces/cli/client.ts",
        "coding/plugin": "lib/surfaces/coding/plugin/main.ts",
        "attach-ui/tui": "lib/surfaces/attach/terminal/opencode-ui-plugin.ts",
        "opencode1/launch": "lib/engine/harness/opencode1/launch.ts",
        "opencode1/plugin": "lib/engine/harness/opencode1/plugin/main.ts",
        "opencode/index": "lib/engine/harness/opencode/plugin/main.ts",
      },
    },
  ];
}

if (process.argv[1] === import.meta.filename) {
  rmSync("dist", { recursive: true, force: true });
  await Promise.all(bundles("dist", "production").map((options) => esbuild.build(options)));
}
