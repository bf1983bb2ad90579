import { headers } from "next/headers";
import { notFound, redirect } from "next/navigation";
import { cache } from "react";
import type { Actor } from "#core/command.ts";
import { isFault } from "#core/errors.ts";
import type { CommandName, InputOf, ResultOf } from "#server/runtime.ts";

/** Who is looking. A stranger is sent to sign in. */
export const viewer: () => Promise<Actor> = cache(async () => {
  const given = await headers();
  return (await globalThis.switchboard.authenticate(given)) ?? redirect("/login");
});

/** Runs a command as the viewer. Pages get data in no other way, so none can skip the check. */
export async function call<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  const actor = await viewer();
  return globalThis.switchboard.call(actor, name, input);
}

/** The same, for what a page is about: if that is not found, neither is the page. */
export function load<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  return call(name, input).catch((error) =>
    isFault(error) && error.code === "not_found" ? notFound() : Promise.reject(error),
  );
}
