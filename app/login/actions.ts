"use server";

import { cookies } from "next/headers";
import { redirect } from "next/navigation";

export async function signIn(form: FormData): Promise<void> {
  const cookie = await globalThis.switchboard.signInByLink(String(form.get("token")));
  if (!cookie) redirect("/login?error=link");
  (await cookies()).set(cookie.name, cookie.value, cookie.options);
  // Replacing the link in the history keeps Back from opening it again.
  redirect("/", "replace");
}
