import { refresh } from "next/cache";
import type { Acted } from "#app/_server/act.ts";
import type { FormState } from "#components/settings/action-form.tsx";

/** A form's text fields, as a command wants them: browsers send line breaks as CRLF. */
export function typedIn(form: FormData): Record<string, string> {
  return Object.fromEntries([...form].map(([name, value]) => [name, String(value).replaceAll("\r\n", "\n")]));
}

/** What a form shows of a command's answer. A fault about a field goes beside that field. */
export function toState<Result>(
  acted: Acted<Result>,
  typed: Record<string, string>,
  done: (result: Result) => FormState,
): FormState {
  refresh();
  if (acted.ok) return done(acted.result);
  const names = Object.keys(acted.fields);
  const isBesideFields = names.length > 0 && names.every((name) => name in typed);
  return {
    fault: isBesideFields ? "Nothing was saved. See the marked field." : acted.message,
    fields: acted.fields,
    typed,
  };
}
