import { expect, test } from "vitest";
import { effectsIn } from "./effects.ts";

const call = (tool, input, decision = "allow", callId = tool) => ({
  type: "tool_call",
  step: "s",
  callId,
  tool,
  input,
  decision,
});

test("lists what ran and acts outside the sandbox, and nothing else", () => {
  const events = [
    call("bash", { command: "npm test\ngit commit -am Fix && git push origin HEAD" }),
    call("bash", { command: "git push --force origin main" }, "refuse"),
    call("bash", { command: "cd /repos/lib; git push -q; git -C ../sdk push" }),
    call("edit", { path: "a.js" }),
    call("read", { path: "a.js" }),
    call("mcp__tracker__close", { ticket: "T-1" }, "ask", "denied"),
    call("mcp__tracker__close", { ticket: "T-2" }, "ask", "allowed"),
    { type: "call_released", step: "s", callId: "allowed" },
    call("forge_open_pull_request", { body: "It was wrong.", title: "Fix the sum" }),
  ];
  expect(effectsIn(events)).toEqual([
    "git push origin HEAD",
    "git push -q (in /repos/lib)",
    "git push (in /repos/sdk)",
    "mcp__tracker__close T-2",
    "forge_open_pull_request Fix the sum",
  ]);
});
