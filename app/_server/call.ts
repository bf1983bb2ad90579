import { headers } from "next/headers";
import { notFound, redirect } from "next/navigation";
import { cache } from "react";
import type { Actor } from "#core/command.ts";
import { isAppError } from "#core/errors.ts";
import type { CommandName, InputOf, ResultOf } from "#server/runtime.ts";

/** Returns the signed-in user, or redirects to the sign-in page. */
export const viewer: () => Promise<Actor> = cache(async () => {
  const requestHeaders = await headers();
  return (await globalThis.switchboard.authenticate(requestHeaders)) ?? redirect("/login");
});

/** Runs a command as the viewer. Pages get all their data this way, so no page can skip the access check. */
export async function call<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  const actor = await viewer();
  return globalThis.switchboard.call(actor, name, input);
}

/** Like `call`, but shows the 404 page if the command reports `not_found`. Use it for a page's main subject. */
export function load<Name extends CommandName>(name: Name, input: InputOf<Name>): Promise<ResultOf<Name>> {
  return call(name, input).catch((error) =>
    isAppError(error) && error.code === "not_found" ? notFound() : Promise.reject(error),
  );
}
