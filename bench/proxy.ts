import { setTimeout as sleep } from "node:timers/promises";
import { request } from "undici";
import { MODEL_KEY } from "#e2e/support/model.ts";
import { startWorld } from "#e2e/support/world.ts";
import { type Benchmark, median, timeRepeated } from "./report.ts";
import { fetchRunToken } from "./run-token.ts";

const CALLERS = 64;
const CALLS_EACH = 5;
const PROVIDER_MS = 1000;

export const proxy: Benchmark = async function* () {
  const world = await startWorld({ config: { limits: { maxUsd: 1e6 } } });
  const { text, requests } = world.model.script(() => {
    requests.length = 0;
    return sleep(PROVIDER_MS, { text: "An answer. ".repeat(100), usage: { input: 1000 } });
  });
  const content = `${"A line of a long conversation.\n".repeat(24_576)}${text}`;
  const body = Buffer.from(
    JSON.stringify({ model: "m", max_tokens: 1000, stream: true, messages: [{ role: "user", content }] }),
  );

  async function time(url: string, key: string) {
    async function call() {
      const answer = await request(url, { method: "POST", body, headers: { "x-api-key": key } });
      const events = await answer.body.text();
      if (!events.includes("An answer.")) throw new Error(events);
    }
    const callers = Array.from({ length: CALLERS }, (_, index) =>
      sleep((index * PROVIDER_MS) / CALLERS).then(() => timeRepeated(CALLS_EACH, call)),
    );
    return median((await Promise.all(callers)).flat());
  }

  const peer = await time(`${world.model.url}/messages`, MODEL_KEY);
  const ours = await time(`${world.server.url}/api/model/v1/messages`, await fetchRunToken(world));
  await world.stop();
  yield {
    measure: "A model call: 64 callers, 768 KiB, a provider that takes 1 s",
    unit: "ms",
    ours,
    peer,
    peerName: "made directly",
  };
};
