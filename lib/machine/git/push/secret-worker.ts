// The scan runs in a thread of its own, so that a slow pattern on a huge line cannot stall the server.
import { parentPort } from "node:worker_threads";
import { findSecrets } from "./secret-rules.ts";

parentPort?.on("message", async ({ path, text }: { path: string; text: string }) => {
  parentPort?.postMessage(await findSecrets(path, text));
});
