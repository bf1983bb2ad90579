import { type EventData, ofType, type RunEvent, warning } from "#core/events.ts";
import { TOKENS_PER_DOLLAR } from "#engine/models/estimate.ts";
import type { Attempt } from "./live.ts";

const SET_PRICE = "An admin can set its price under `providers`.";

function explain({ model, estimate, partial }: EventData["model_call"]): string | undefined {
  switch (estimate?.price) {
    case "highest":
      return `${model} has no known price, so the spending limits count it at its provider's highest listed price. ${SET_PRICE}`;
    case "tokens":
      return `${model} has no known price and its provider lists none, so its tokens are limited instead: ${TOKENS_PER_DOLLAR.toLocaleString("en")} for each dollar of the spending limits. ${SET_PRICE}`;
    case "own":
      return partial
        ? undefined
        : `${model} did not report its usage, so the spending limits count an estimate from the size of each call.`;
    default:
      return undefined;
  }
}

/** Says on the run, once for each model, how the limits count calls whose cost is unknown. */
export function explainEstimates({ observe, write }: Attempt, before: readonly RunEvent[]): void {
  const said = new Set(ofType(before, "note").map(({ text }) => text));
  observe((event) => {
    const text = event.type === "model_call" && explain(event);
    if (!text || said.has(text)) return;
    said.add(text);
    write([warning(text)]);
  });
}
