import { describe, expect, test } from "vitest";
import { heldStep } from "#e2e/support/runs.ts";
import { until } from "#e2e/support/server.ts";
import { erin, everyMinute, world } from "./world.ts";

describe("schedules", () => {
  const add = (text, more) => erin.call("schedules.add", { cron: "0 9 29 2 *", text, ...more });
  const stateOf = async ({ id }) => (await erin.call("schedules.list")).schedules.find((one) => one.id === id);

  test.each([
    [{ cron: "every day" }, "five fields"],
    [{ cron: "* * * * * *" }, "five fields"],
    [{ cron: "61 * * * *" }, "cron: 61 * * * * cannot be used"],
    [{ cron: "0 0 31 2 *" }, "cannot be used"],
    [{ timezone: "Mars/Olympus" }, "not a time zone"],
    [{ agent: "codr" }, "not an agent"],
    [{ text: "mode:bypass go" }, "gate:bypass"],
  ])("%j is refused when it is added", (input, message) => expect(add("Go", input)).rejects.toThrow(message));

  test("has one live run at a time, and only its owner may see and change it", async () => {
    const thinking = heldStep("Done.");
    const schedule = await add(world.model.script(thinking.step).text, { timezone: "Asia/Tokyo" });
    expect(schedule.nextAt).toMatch(/-02-29T00:00:00/);
    const run = await erin.call("schedules.run", { id: schedule.id });
    await expect(erin.call("schedules.run", { id: schedule.id })).rejects.toMatchObject({ status: 409 });
    thinking.open();
    await erin.ended(run.id);

    const frank = await world.server.addUser("frank");
    expect(await frank.call("schedules.list")).toEqual({ schedules: [] });
    await expect(frank.call("schedules.remove", { id: schedule.id })).rejects.toMatchObject({ status: 404 });
    const shared = await add("Go", { channel: "team" });
    await expect(frank.call("schedules.remove", { id: shared.id })).rejects.toMatchObject({ status: 403 });
    await erin.call("schedules.remove", { id: schedule.id });
    expect(await stateOf(schedule)).toBeUndefined();
  });

  test("is paused by three failures in a row, until it is resumed", async () => {
    let fails;
    const schedule = await add(
      world.model.script(() => (fails ? { error: { status: 400, message: "Out of order" } } : { text: "Fine." })).text,
    );
    const paused = [];
    for (fails of [true, true, false, true, true, true]) {
      await erin.ended((await erin.call("schedules.run", { id: schedule.id })).id);
      paused.push((await stateOf(schedule)).paused);
    }
    expect(paused).toEqual([false, false, false, false, false, true]);
    expect(await stateOf(schedule)).toMatchObject({ nextAt: null, error: expect.stringContaining("Out of order") });
    expect(await erin.call("schedules.resume", { id: schedule.id })).toMatchObject({ paused: false, failures: 0 });
  });

  test("the queue starts its run when the time comes, as its owner", async () => {
    const { id } = await until(async () => (await stateOf(everyMinute)).lastRun);
    expect(await erin.ended(id)).toMatchObject({ requester: "erin", reply: "On time." });
  });
});
