// This waits for real minutes, so it runs only with TEST_SLOW=1. Run it after raising pi or OpenCode.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { startWorld, UNDER_TEST } from "#e2e/support/world.ts";

/** Longer than the harnesses' own limits of 300 s, and than the 360 s of OpenCode's runtime. */
const SILENCE_MS = 380_000;

test.runIf(process.env.TEST_SLOW)("a model may be silent for over six minutes", { timeout: 540_000 }, async () => {
  const world = await startWorld();
  onTestFinished(() => world.stop());
  const beforeHeaders = () => sleep(SILENCE_MS, { text: "Worth the wait." }, { ref: false });
  const midAnswer = { text: "Worth the wait.", stall: { after: 3, ms: SILENCE_MS } };
  const plays = UNDER_TEST.flatMap((channel) =>
    [beforeHeaders, midAnswer].map(async (step) => {
      const { text, requests } = world.model.script(step);
      const { id } = await world.admin.call("ask", { channel, text });
      await sleep(SILENCE_MS);
      expect(requests, `calls made by ${channel}`).toHaveLength(1);
      const { reply } = await world.admin.ended(id);
      return { channel, reply, calls: requests.length };
    }),
  );
  for (const play of await Promise.all(plays)) expect(play).toEqual({ ...play, reply: "Worth the wait.", calls: 1 });
});
