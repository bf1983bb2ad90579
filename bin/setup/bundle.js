import { rmSync } from "node:fs";
import esbuild from "esbuild";

/**
 * Returns esbuild's options for each of the server's bundles.
 * @type {(outdir: string, build: "production" | "dev") => import("esbuild").BuildOptions[]}
 */
export function bundles(outdir, build) {
  const define = { "process.env.SWITCHBOARD_BUILD": JSON.stringify(build) };
  /** @type {import("esbuild").BuildOptions} */
  const shared = { bundle: true, platform: "node", format: "esm", logLevel: "warning", outdir, define };
  return [
    {
      ...shared,
      entryPoints: {
        cli: "lib/server/main.ts",
        base: "lib/machine/sandbox/base/main.ts",
        database: "lib/platform/db/embedded/thread.ts",
        "secret-scan": "lib/machine/git/push/secret-worker.ts",
        attach: "lib/surfaces/attach/terminal/main.ts",
      },
      packages: "external",
      splitting: true,
    },
    // These programs run in every sandbox and host. CommonJS avoids the time and memory that the ES module loader takes.
    {
      ...shared,
      format: "cjs",
      entryPoints: {
        browser: "lib/features/browser/driver/main.ts",
        exec: "lib/machine/sandbox/exec/main.ts",
        gateway: "lib/machine/sandbox/gateway/main.ts",
      },
    },
    // These programs run outside the server, mostly without access to node_modules, so their dependencies are bundled.
    {
      ...shared,
      entryPoints: {
        client: "lib/surfaces/cli/client.ts",
        "pi/main": "lib/engine/harness/pi/host/main.ts",
        "coding/plugin": "lib/surfaces/coding/plugin/main.ts",
        "attach-ui/tui": "lib/surfaces/attach/terminal/opencode-ui-plugin.ts",
        "opencode1/launch": "lib/engine/harness/opencode1/launch.ts",
        "opencode1/plugin": "lib/engine/harness/opencode1/plugin/main.ts",
        "opencode/index": "lib/engine/harness/opencode/plugin/main.ts",
      },
      define: { ...define, __dirname: "import.meta.dirname" },
      banner: {
        js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
      },
    },
  ];
}

if (process.argv[1] === import.meta.filename) {
  rmSync("dist", { recursive: true, force: true });
  await Promise.all(bundles("dist", "production").map((options) => esbuild.build(options)));
}
