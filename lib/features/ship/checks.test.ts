import { expect, test } from "vitest";
import { AppError } from "#core/errors.ts";
import { decideOnChecks } from "./checks.ts";

const STATES = { passed: "success", failed: "timed_out", running: "in_progress", undecided: "cancelled" };
const seen = (...outcomes) => ({
  checks: outcomes.map((outcome, n) => ({ name: `c${n}`, state: STATES[outcome], outcome })),
});
const QUEUED = { name: "job", state: "pending", outcome: "running", isQueued: true };
const [SOON, LATER, TOO_LATE] = [1000, 10 * 60_000, 31 * 60_000];

test.each([
  ["none yet", seen(), SOON, { waitMs: 1000 }],
  ["none at all", seen(), LATER, { said: "The forge ran no checks on it." }],
  ["all passed", seen("passed"), SOON, { said: "Its checks passed." }],
  [
    "some unread",
    { ...seen("passed"), caveat: "Some are hidden." },
    SOON,
    { said: "Its checks passed. Some are hidden." },
  ],
  ["a job still to come", { ...seen("passed"), hasMore: true }, LATER, { waitMs: 60_000 }],
  ["one failed and one running", seen("failed", "running"), LATER, { waitMs: 60_000 }],
  ["one failed and one stuck", seen("failed", "running"), TOO_LATE, { failed: "c0 (timed out)" }],
  ["one stuck", seen("passed", "running"), TOO_LATE, { said: "These checks have no result: c1 (in progress)." }],
  ["no runner yet", { checks: [QUEUED] }, SOON, { waitMs: 1000, needsRunner: true }],
  ["no runner at all", { checks: [QUEUED] }, LATER, { said: expect.stringMatching(/still a draft.*no runner/) }],
  ["a runner between two jobs", { checks: [...seen("passed").checks, QUEUED] }, LATER, { waitMs: 60_000 }],
  ["one cancelled", seen("undecided"), SOON, { said: "These checks have no result: c0 (cancelled)." }],
  ["GitHub down", new AppError("unavailable", "Down."), LATER, { waitMs: 60_000 }],
  [
    "GitHub down for long",
    new AppError("unavailable", "Down."),
    TOO_LATE,
    { said: "Its checks could not be read. Down." },
  ],
  ["no permission", new AppError("forbidden", "No."), SOON, { said: "Its checks could not be read. No." }],
])("with %s", (_name, checks, ageMs, standing) => expect(decideOnChecks(checks, ageMs)).toEqual(standing));
