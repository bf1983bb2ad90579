// Rebuilds and restarts the server whenever its code changes. Next, inside the server, reloads the pages by itself.
import { fork } from "node:child_process";
import { once } from "node:events";
import { rmSync } from "node:fs";
import esbuild from "esbuild";
import { bundles } from "./bundle.js";

const OUTDIR = ".dev/dist";
/** One save can rebuild several bundles, and should restart the server only once. */
const SETTLE_MS = 200;

// A data folder of its own keeps unfinished code and migrations away from the data that `npm start` uses.
process.env.SWITCHBOARD_HOME ||= ".dev/data";

/** @type {import("node:child_process").ChildProcess | undefined} */
let server;
let restarting = Promise.resolve();
/** @type {NodeJS.Timeout | undefined} */
let timer;
/** The bundles that are being built, or whose last build failed. The old server keeps running until there are none. */
const notReady = new Set();

async function stopServer() {
  if (server?.kill()) await once(server, "exit");
}

async function restartServer() {
  if (notReady.size > 0) return;
  if (server) console.error("Restarting the server…");
  await stopServer();
  server = fork(`${OUTDIR}/cli.js`, ["start"], { execArgv: ["--enable-source-maps"] });
}

/** @type {import("esbuild").Plugin} */
const restartAfterBuild = {
  name: "restart",
  setup(build) {
    notReady.add(build);
    build.onStart(() => void notReady.add(build));
    build.onEnd(({ errors }) => {
      if (errors.length === 0) notReady.delete(build);
      clearTimeout(timer);
      timer = setTimeout(() => {
        restarting = restarting.then(restartServer);
      }, SETTLE_MS);
    });
  },
};

function quit() {
  restarting = restarting.then(stopServer).then(() => process.exit());
}
for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "disconnect"]) process.on(event, quit);

rmSync(OUTDIR, { recursive: true, force: true });
const contexts = await Promise.all(
  bundles(OUTDIR, "dev").map((options) =>
    esbuild.context({
      ...options,
      sourcemap: true,
      sourcesContent: false,
      plugins: [...(options.plugins ?? []), restartAfterBuild],
    }),
  ),
);
for (const context of contexts) await context.watch();
