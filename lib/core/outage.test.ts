import { expect, test } from "vitest";
import { isDatabaseLost, throwFromDatabase, toOutageError } from "./outage.ts";

const failure = (fields, message = "failed") => Object.assign(new Error(message), fields);
/** A failed raw query has the same Prisma code whatever its cause. */
const rawQueryFailure = (cause) => failure({ code: "P2010", meta: { driverAdapterError: failure({ cause }) } });

test.each([
  ["pg", failure({ code: "57P01" })],
  ["pg, with no code", new Error("Connection terminated unexpectedly")],
  ["Prisma", failure({ code: "P1001" })],
  ["a raw query that was cut off", rawQueryFailure({ kind: "postgres", originalCode: "57P01" })],
  ["a raw query that could not connect", rawQueryFailure({ kind: "DatabaseNotReachable" })],
  ["the driver adapter", failure({ cause: { kind: "ConnectionClosed" } })],
  ["an error's cause", failure({ cause: failure({ code: "57P03" }) })],
])("a lost database is recognised from %s", (_source, error) => {
  expect(isDatabaseLost(error)).toBe(true);
});

test.each([
  ["a file", failure({ code: "ENOSPC" })],
  ["the database", rawQueryFailure({ kind: "postgres", originalCode: "53100" })],
  ["git", new Error("fatal: write error: No space left on device")],
])("a full disk is recognised from %s", (_source, error) => {
  expect(toOutageError(error)?.message).toContain("The disk is full");
});

test("a refused connection is an outage only if it was the database's", async () => {
  const refused = () => failure({ code: "ECONNREFUSED" });
  expect(isDatabaseLost(refused())).toBe(false);
  expect(await Promise.reject(refused()).catch(throwFromDatabase).catch(isDatabaseLost)).toBe(true);
});

test("a value that looks like an error code is not an outage", () => {
  expect(toOutageError(new Error("connect failed on port 53100"))).toBeUndefined();
  expect(toOutageError(failure({ code: "22P02" }, 'invalid input syntax for type uuid: "08001"'))).toBeUndefined();
});
