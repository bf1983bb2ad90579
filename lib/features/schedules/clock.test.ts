import { PgBoss } from "pg-boss";
import { expect, test, vi } from "vitest";
import { enqueueShiftedTimes, shiftedTimes } from "./clock.ts";

const services = { queue: new PgBoss({ db: { executeSql: async () => ({ rows: [] }) } }) };

test.each([
  ["0 2 * * 0", "America/New_York", "2027-03-08", "2027-03-14T07:00:00.000Z"],
  ["30 2 * * *", "Europe/Berlin", "2027-03-27T02:00Z", "2027-03-28T01:30:00.000Z"],
  ["0,30 2 * * *", "Europe/Berlin", "2027-03-27T02:00Z", "2027-03-28T01:00:00.000Z,2027-03-28T01:30:00.000Z"],
  ["30 2 * * *", "Europe/Berlin", "2027-03-26T02:00Z", undefined],
  ["30 2 * * *", "Europe/Berlin", "2027-10-30T02:00Z", undefined],
  ["0 * * * *", "Europe/Berlin", "2027-03-28T00:30Z", undefined],
  ["@daily", "Asia/Kolkata", "2027-03-28", undefined],
])("%s in %s, after %s, is moved to %s", (cron, timezone, from, moved) => {
  const times = shiftedTimes(services, { cron, timezone }, new Date(from));
  expect(times.map((time) => time.toISOString())).toEqual(moved?.split(",") ?? []);
});

test("a moved time gets one job, however often it is asked for", async () => {
  vi.setSystemTime("2027-03-08");
  const send = vi.spyOn(services.queue, "send").mockResolvedValue(null);
  const schedule = { id: "sch_1", cron: "0 2 * * 0", timezone: "America/New_York" };
  for (let count = 0; count < 2; count++) await enqueueShiftedTimes(services, schedule);
  vi.useRealTimers();
  const [first, second] = send.mock.calls;
  expect(first).toMatchObject(["schedules", { id: "sch_1" }, { startAfter: new Date("2027-03-14T07:00Z") }]);
  expect(second[2].id).toBe(first[2].id);
});
