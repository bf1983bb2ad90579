import { spawnSync } from "node:child_process";
import { startWorld } from "#e2e/support/world.ts";
import { type Benchmark, median, timeRepeated } from "./report.ts";

export const cli: Benchmark = async function* () {
  const { server, stop } = await startWorld();
  await server.admin.call("doctor");
  const time = async (...args: string[]) =>
    median(await timeRepeated(30, () => spawnSync(process.execPath, args, { env: server.env })));
  const [ours, peer] = [await time(server.program, "config", "show"), await time("-e", "0")];
  yield { measure: "A CLI command against a running server", unit: "ms", ours, peer, peerName: "`node -e 0`" };

  await server.stop();
  const restarts = await timeRepeated(1, () => server.start());
  yield { measure: "A second start, to ready", unit: "ms", ours: median(restarts), peer: 3000, peerName: "the goal" };
  await stop();
};
