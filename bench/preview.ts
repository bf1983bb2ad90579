import { spawn } from "node:child_process";
import getPort from "get-port";
import { until } from "#e2e/support/server.ts";
import { visit, WEB_APP } from "#e2e/support/web-app.ts";
import { startWorld } from "#e2e/support/world.ts";
import { call } from "#features/demo/scripted/script.ts";
import { rounds } from "./options.ts";
import { type Benchmark, timeOnce } from "./report.ts";

/** A browser opens this many connections to one host. */
const CONNECTIONS = 6;
const MODULE_BYTES = 2000;
/** Each is a name, a number of requests, and the size of a body to send and get back. Without one, a module is read. */
const LOADS = [
  ["One request", 1, 0],
  ["A page of 60 modules", 60, 0],
  ["A page of 600 modules", 600, 0],
  ["1 MB each way", 1, 1e6],
  ["10 MB each way", 1, 1e7],
] as const;

/** Times requests to a small web app through its preview, against the same app outside any sandbox. */
export const preview: Benchmark = async function* () {
  const world = await startWorld({ files: WEB_APP });
  const { run } = await world.play({ repo: "app" }, call("preview", { port: 4100 }), "Done.");
  const { token } = await world.admin.call("tokens.create", {});
  const port = await getPort();
  const app = spawn(process.execPath, ["server.mjs", String(port)], { cwd: world.repo });
  const direct = { url: `http://localhost:${port}` };
  const { url } = run.previews[0];
  await until(() => visit(direct, url).catch(() => false));

  async function load(node, count: number, bytes: number): Promise<number> {
    const request = {
      ...(bytes > 0 && { method: "POST", body: "x".repeat(bytes) }),
      headers: { authorization: `Bearer ${token}` },
    };
    const address = url + (bytes > 0 ? "echo" : "module");
    let left = count;
    async function connection(): Promise<void> {
      while (left-- > 0) {
        const { status, body } = await visit(node, address, request);
        if (status !== 200 || body.length < (bytes || MODULE_BYTES))
          throw new Error(`The app answered ${status}: ${body.slice(0, 200)}`);
      }
    }
    return (await timeOnce(() => Promise.all(Array.from({ length: CONNECTIONS }, connection))))[0];
  }

  for (const node of [world.server, direct]) await load(node, 60, 0);
  for (const [name, count, bytes] of LOADS) {
    const [ours, peer] = [[], []];
    for (let round = 0; round < rounds; round++) {
      ours.push(await load(world.server, count, bytes));
      peer.push(await load(direct, count, bytes));
    }
    yield { measure: `${name} through a preview`, unit: "ms", ours, peer, peerName: "Directly" };
  }
  app.kill();
  await world.stop();
};
