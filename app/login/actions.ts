"use server";

import { cookies, headers } from "next/headers";
import { redirect } from "next/navigation";

export async function signIn(form: FormData): Promise<void> {
  const cookie = await globalThis.switchboard.signInByLink(String(form.get("token")));
  if (!cookie) {
    // The form submits itself, so someone who also presses its button sends the link a second time, signed in.
    const viewer = await globalThis.switchboard.authenticate(await headers());
    redirect(viewer ? "/" : "/login?error=link");
  }
  (await cookies()).set(cookie.name, cookie.value, cookie.options);
  // Replacing the link in the history keeps Back from opening it again.
  redirect("/", "replace");
}
