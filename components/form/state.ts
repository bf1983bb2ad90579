import type { FaultCode } from "#core/errors.ts";
import type { Text } from "#core/text.ts";

/** What a server action tells its form. */
export interface FormState {
  /** It worked. Empty if the page shows that well enough by itself. */
  done?: string;
  fault?: string;
  code?: FaultCode;
  /** What is wrong with each field, by its name. */
  fields?: Record<string, string>;
  /** What was typed, for the fields to hold when a page with no scripts is drawn again. A name's values have a line each. */
  typed?: Record<string, string>;
  /** What was stored for those fields, as far as the person has been told. */
  seen?: Record<string, string>;
  /** A token, a link or a command's answer, which is shown this once. */
  secret?: { about: string; value: Text };
}

export const STALE = "Not saved: someone else changed this first. Save again to replace their change.";

export type FormAction = (last: FormState, form: FormData) => Promise<FormState>;

/** A form's fields, as a command wants them. Browsers send line breaks as CRLF, and React adds fields that start with `$`. */
export function typedIn(form: FormData): Record<string, string> {
  const names = [...new Set(form.keys())].filter((name) => !name.startsWith("$"));
  return Object.fromEntries(names.map((name) => [name, form.getAll(name).join("\n").replaceAll("\r\n", "\n")]));
}

/** Starts the name of a hidden field that holds what was stored when the person began to edit another. */
export const BASE_PREFIX = "$base:";

/** For each field that was edited, the value that the edit began from. */
export function basesIn(form: FormData): Record<string, string> {
  const names = [...form.keys()].filter((name) => name.startsWith(BASE_PREFIX));
  return Object.fromEntries(names.map((name) => [name.slice(BASE_PREFIX.length), JSON.parse(String(form.get(name)))]));
}

/** The fields without the spaces that come with pasting. One that was left empty is one that was not given. */
export function filledIn(typed: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(typed).flatMap(([name, value]) => (value.trim() ? [[name, value.trim()]] : [])),
  );
}

export function tokenShownOnce({ token }: { token: string }): FormState {
  return { secret: { about: "Copy this token now. It is not shown again.", value: token } };
}
