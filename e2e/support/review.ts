import { call } from "#features/demo/scripted/script.ts";
import { saidIn } from "./runs.ts";

export const finding = (severity, title, file = "src/sum.js", line = 1) => ({ severity, title, file, line });

export const approve = (...findings) =>
  call("submit_verdict", { verdict: "approve", summary: "It adds now.", findings });

export const requestChanges = (...findings) =>
  call("submit_verdict", { verdict: "request_changes", summary: "It still does not add.", findings });

/**
 * One step that plays a whole ship run, whose coder and reviewers all see the request. Each list holds a round's
 * steps, and `reviewer` is given what the reviewer was told, so that it can judge the diff.
 */
export function shipScript({ coder, reviewer }) {
  return (request) => {
    const turns = request.messages.flatMap(({ role }, index) =>
      role === "user" && request.messages[index - 1]?.role !== "user" ? [index] : [],
    );
    const steps = request.tools.includes("submit_verdict")
      ? reviewer(saidIn(request).join("\n"))
      : coder[Math.min(turns.length, coder.length) - 1];
    const played = request.messages.slice(turns.at(-1)).filter(({ role }) => role === "assistant").length;
    const step = steps[Math.min(played, steps.length - 1)];
    return typeof step === "function" ? step(request) : typeof step === "string" ? { text: step } : step;
  };
}
