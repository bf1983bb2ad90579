// Helpers for a request's history, which other models may have written. Each returns its input when nothing changes,
// so that the request's original bytes can be sent.
import { hash } from "node:crypto";
import { asFields } from "#core/fields.ts";

type Fields = Record<string, unknown>;

export const itemsOf = (list: unknown): Fields[] => (Array.isArray(list) ? list.map(asFields) : []);

/** Replaces each item of a list with what `change` returns, and removes it if that is undefined. */
export function changeEach(list: unknown, change: (item: Fields) => Fields | undefined): unknown {
  if (!Array.isArray(list)) return list;
  const changed = list.map((item) => change(asFields(item)));
  return changed.every((item, index) => item === list[index]) ? list : changed.filter((item) => item !== undefined);
}

export function withField(item: Fields, name: string, value: unknown): Fields {
  return item[name] === value ? item : { ...item, [name]: value };
}

/** Applies `changeEach` to the list in one of an item's fields. */
export function changeIn(item: Fields, name: string, change: (part: Fields) => Fields | undefined): Fields {
  return withField(item, name, changeEach(item[name], change));
}

/** Returns nine letters and digits, which is the one form of call id that every provider accepts. */
export const callIdFrom = (seed: string): string => hash("sha1", seed).slice(0, 9);

export interface CallIds {
  /** Returns the id to send for the next tool call. */
  ofCall(id: unknown): string;
  /** Returns the id that was sent for the call that this result answers. */
  ofResult(id: unknown): unknown;
}

/**
 * Replaces the call ids that repeat or do not match `valid`. A replacement depends only on the calls before it, so the
 * start of the prompt stays the same from step to step.
 */
export function validCallIds(valid: RegExp): CallIds {
  const used = new Set<string>();
  const unanswered = new Map<unknown, string[]>();
  return {
    ofCall(given) {
      const isUsable = typeof given === "string" && valid.test(given) && !used.has(given);
      const id = isUsable ? given : callIdFrom(`${used.size} ${given}`);
      used.add(id);
      unanswered.set(given, [...(unanswered.get(given) ?? []), id]);
      return id;
    },
    ofResult: (given) => unanswered.get(given)?.shift() ?? given,
  };
}

export const IMAGE_LEFT_OUT = "[An image is left out here, because this model cannot see images.]";
