"use server";

import { cookies } from "next/headers";
import { redirect } from "next/navigation";

export async function signIn(form: FormData): Promise<void> {
  const cookie = await globalThis.switchboard.signInByLink(String(form.get("token")));
  if (!cookie) redirect("/login?error=link");
  (await cookies()).set(cookie.name, cookie.value, cookie.options);
  redirect("/");
}
