"use server";

import { toFormState, tryCommand } from "#app/_server/try-command.ts";
import { type FormState, nonEmptyFields, readFormFields } from "#components/form/state.ts";
import type { InputOf } from "#server/runtime.ts";

type Grants = InputOf<"users.grant">["grants"];

const linkFor = (name: string, link: string): FormState => ({
  secret: { about: `Pass this link to ${name}. It signs them in once, within a day.`, value: link },
});

export async function addPerson(_previous: FormState, form: FormData): Promise<FormState> {
  const { name = "" } = readFormFields(form);
  return toFormState(await tryCommand("users.add", { name }), { name }, (user) => linkFor(user.name, user.link));
}

/** Sends only the grants that were ticked or unticked, so that another user's concurrent change is kept. */
async function savePerson(name: string, form: FormData, typed: Record<string, string>): Promise<FormState> {
  const [held, wanted] = [form.getAll("held") as Grants, form.getAll("grant") as Grants];
  const take = held.filter((grant) => !wanted.includes(grant));
  const give = wanted.filter((grant) => !held.includes(grant));
  const { forge, login, email } = nonEmptyFields(typed);
  return toFormState(
    await tryCommand("users.save", { name, take, give, forge: login && forge, login, email }),
    typed,
    ({ changed, signedOut }) => {
      if (signedOut)
        return { done: "Saved. They were invited by someone who holds less, so they need a new sign-in link" };
      return { done: changed ? "Saved" : "Nothing to save" };
    },
  );
}

export async function changePerson(_previous: FormState, form: FormData): Promise<FormState> {
  const { person: name = "", ...typed } = readFormFields(form);
  if (typed.do === "login")
    return toFormState(await tryCommand("login", { user: name }), typed, ({ link }) => linkFor(name, link));
  if (typed.unlink)
    return toFormState(await tryCommand("users.unlink", { name, provider: typed.unlink }), {}, () => ({
      done: "Unlinked",
    }));
  if (typed.do === "admit")
    return toFormState(await tryCommand("users.admit", { name }), {}, () => ({ done: `${name} is admitted` }));
  if (typed.do === "disable" || typed.do === "enable")
    return toFormState(await tryCommand(`users.${typed.do}`, { name }), {}, () => ({
      done: `${name} is ${typed.do}d`,
    }));
  return savePerson(name, form, typed);
}
