import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "esbuild";

const fromPi = createRequire(import.meta.resolve("@earendil-works/pi-coding-agent")).resolve;

/** @type {import("esbuild").BuildOptions} */
const shared = { bundle: true, platform: "node", format: "esm", outdir: "dist", logLevel: "warning" };

rmSync("dist", { recursive: true, force: true });
await Promise.all([
  build({
    ...shared,
    entryPoints: {
      cli: "lib/server/main.ts",
      database: "lib/platform/db/embedded/thread.ts",
      attach: "lib/surfaces/attach/terminal/main.ts",
    },
    packages: "external",
    splitting: true,
  }),
  // One of these runs in each sandbox, and CommonJS spares it the module loader's time and memory.
  build({ ...shared, format: "cjs", entryPoints: { exec: "lib/machine/sandbox/exec/main.ts" } }),
  // These run apart from the server, most of them where node_modules cannot be seen.
  build({
    ...shared,
    entryPoints: {
      client: "lib/surfaces/cli/client.ts",
      "pi/main": "lib/engine/harness/pi/host/main.ts",
      // pi looks for these beside itself. Without them it sends images at sizes that providers refuse.
      "pi/image-resize-worker": fromPi("./utils/image-resize-worker.js"),
      "pi/photon_rs_bg": fromPi("@silvia-odwyer/photon-node/photon_rs_bg.wasm"),
      "coding/plugin": "lib/surfaces/coding/plugin/main.ts",
      "opencode1/launch": "lib/engine/harness/opencode1/launch.ts",
      "opencode1/plugin": "lib/engine/harness/opencode1/plugin/main.ts",
      "opencode/index": "lib/engine/harness/opencode/plugin/main.ts",
    },
    loader: { ".wasm": "copy" },
    define: { __dirname: "import.meta.dirname" },
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
  }),
]);
