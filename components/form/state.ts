import type { ErrorCode } from "#core/errors.ts";
import type { Text } from "#core/text.ts";

/** The result that a server action returns to its form. */
export interface FormState {
  /** The success message. It is empty if the page itself makes the success obvious. */
  done?: string;
  error?: string;
  code?: ErrorCode;
  /** Validation errors, by field name. */
  fields?: Record<string, string>;
  /**
   * The submitted values, used to refill the fields when JavaScript is off. Multiple values of one field are separated
   * by newlines.
   */
  typed?: Record<string, string>;
  /** The stored values of those fields, as last shown to the user. */
  seen?: Record<string, string>;
  /** A token, link or command reply that is shown only once. */
  secret?: { about: string; value: Text; id?: string };
  /** Set if only part of the form was saved, so that what was typed into the rest stays. */
  keepsEdits?: boolean;
}

export const EDIT_CONFLICT_MESSAGE = "Not saved: someone else changed this first. Save again to replace their change.";

export type FormAction = (last: FormState, form: FormData) => Promise<FormState>;

/**
 * Returns a form's fields as strings. Converts the browser's CRLF line breaks, and drops internal fields, which start
 * with `$`.
 */
export function readFormFields(form: FormData): Record<string, string> {
  const names = [...new Set(form.keys())].filter((name) => !name.startsWith("$"));
  return Object.fromEntries(names.map((name) => [name, form.getAll(name).join("\n").replaceAll("\r\n", "\n")]));
}

/** The name prefix of the hidden field that holds a field's stored value from when the user began editing it. */
export const BASE_PREFIX = "$base:";

/** Returns, for each edited field, the stored value from when the edit began. */
export function readBaseValues(form: FormData): Record<string, string> {
  const names = [...form.keys()].filter((name) => name.startsWith(BASE_PREFIX));
  return Object.fromEntries(names.map((name) => [name.slice(BASE_PREFIX.length), JSON.parse(String(form.get(name)))]));
}

/** Trims each value, since pasted text often has stray spaces, and omits the empty fields. */
export function nonEmptyFields(typed: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(typed).flatMap(([name, value]) => (value.trim() ? [[name, value.trim()]] : [])),
  );
}

export function tokenShownOnce({ token, id }: { token: string; id?: string }): FormState {
  return { secret: { about: "Copy this token now. It is not shown again.", value: token, id } };
}
