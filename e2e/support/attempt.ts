import { Activity } from "#engine/runs/waiting/activity.ts";

/** Stands in for an `Attempt` in tests of its parts. What it records stays in `events`. */
export function attemptInMemory() {
  const observers = [];
  const cleanUps = [];
  const attempt = {
    run: { id: "run_1", requester: { id: "ann", name: "ann" } },
    events: [],
    activity: new Activity(),
    outcome: undefined,
    toolsOff: undefined,
    observe: (observer) => observers.push(observer),
    onClose: (step) => cleanUps.push(step),
    waitFor() {},
    record(...events) {
      attempt.events.push(...events);
      for (const event of events) for (const observer of observers) observer(event);
    },
    end(outcome) {
      attempt.outcome ??= outcome;
      for (const step of cleanUps) step();
    },
  };
  return attempt;
}
