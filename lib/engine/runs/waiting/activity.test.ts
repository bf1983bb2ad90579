import { afterEach, expect, test, vi } from "vitest";
import { Activity } from "./activity.ts";

afterEach(() => vi.useRealTimers());

test("an attempt is idle only while all that it does is wait", async () => {
  vi.useFakeTimers();
  const activity = new Activity();
  const [command, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  const subagent = { step: "a", callId: "1" };
  activity.whileRunning(subagent, new Promise(() => {}));
  const running = activity.whileRunning({ step: "a", callId: "2" }, command.promise);
  const held = activity.whileHeld({ step: "b", callId: "1", within: subagent }, answer.promise);
  vi.advanceTimersByTime(1000);
  expect(activity.idleMs).toBe(0);

  command.resolve();
  await running;
  vi.advanceTimersByTime(5000);
  answer.resolve();
  await held;
  vi.advanceTimersByTime(1000);
  expect(activity.idleMs).toBe(5000);
});

test("following a child is idle only while that child waits", async () => {
  vi.useFakeTimers();
  const activity = new Activity();
  const [call, answer] = [{ step: "a", callId: "1" }, Promise.withResolvers()];
  activity.whileRunning(call, new Promise(() => {}));
  vi.advanceTimersByTime(1000);
  const following = activity.whileFollowing({ ...call, child: "run_1" }, answer.promise);
  vi.advanceTimersByTime(5000);
  answer.resolve();
  await following;
  vi.advanceTimersByTime(1000);
  expect(activity.idleMs).toBe(5000);
});
