import { call } from "#features/demo/scripted/script.ts";
import { userMessagesIn } from "./runs.ts";

export const finding = (severity, title, file = "src/sum.js", line = 1) => ({ severity, title, file, line });

export const approve = (...findings) =>
  call("submit_verdict", { verdict: "approve", summary: "It adds now.", findings });

export const requestChanges = (...findings) =>
  call("submit_verdict", { verdict: "request_changes", summary: "It still does not add.", findings });

/**
 * Returns one script step that plays a whole ship run, because the coder and the reviewers all receive the same tag.
 * `coder` has a list of steps for each round. `reviewer` receives the review prompt, with the diff, and returns steps.
 */
export function shipScript({ coder, reviewer }) {
  return (request) => {
    const turns = request.messages.flatMap(({ role }, index) =>
      role === "user" && request.messages[index - 1]?.role !== "user" ? [index] : [],
    );
    const steps = request.tools.includes("submit_verdict")
      ? reviewer(userMessagesIn(request).join("\n"))
      : coder[Math.min(turns.length, coder.length) - 1];
    const played = request.messages.slice(turns.at(-1)).filter(({ role }) => role === "assistant").length;
    const step = steps[Math.min(played, steps.length - 1)];
    return typeof step === "function" ? step(request) : typeof step === "string" ? { text: step } : step;
  };
}
