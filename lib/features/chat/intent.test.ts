import { expect, test } from "vitest";
import { z } from "zod";
import { command } from "#core/command.ts";
import { detectCommand, explicitRequest, parseChatCommand } from "./intent.ts";

const text = z.string().optional();
const define = (name, shape, positional) =>
  command({ name, summary: "", input: z.strictObject(shape), positional, run: async () => ({}) });
const commands = [
  define("help", { command: text }, ["command"]),
  define("runs.list", { status: text }, []),
  define("runs.stop", { id: text }, ["id"]),
  define("handoff.create", { text, title: text }, ["text"]),
  define("approvals.deny", { id: text, reason: text }, ["id", "reason"]),
  define("config.instructions", { scope: z.enum(["me"]), text }, ["scope", "text"]),
];

function read(message) {
  const definition = detectCommand({ features: [{ commands }] }, message);
  try {
    return definition ? parseChatCommand(definition, message) : "request";
  } catch (error) {
    return error.code;
  }
}

test.each([
  ["/help config", { command: "config" }],
  ["help me fix the build", "request"],
  ["/api/users returns 500", "request"],
  ["/help.html is blank", "request"],
  ["runs list", {}],
  ["runs list is slow", "ambiguous"],
  ["runs stop run_1", { id: "run_1" }],
  ["runs stop working after a while", "ambiguous"],
  ["handoff create button does nothing, please fix it", "ambiguous"],
  ["handoff create fails", "ambiguous"],
  ['handoff create "Half done"', { text: "Half done" }],
  ["/handoff create Half done", { text: "Half done" }],
  ["handoff create Half done --title Tests", { text: "Half done", title: "Tests" }],
  ["approvals deny apr_1 too risky", { id: "apr_1", reason: "too risky" }],
  ["approvals deny button is broken", "ambiguous"],
  ["config instructions me Be brief", { scope: "me", text: "Be brief" }],
  ["config instructions are ignored here", "ambiguous"],
  ["ask: runs list is slow", "request"],
])("%j is read as %j", (message, expected) => expect(read(message)).toEqual(expected));

test("ask: and /ask mark a request", () => {
  expect(["Ask: runs list", "/ask /runs", "/asked", "ask Sam"].map(explicitRequest)).toEqual([
    "runs list",
    "/runs",
    undefined,
    undefined,
  ]);
});
