"use client";

import { type ReactNode, useEffect, useRef } from "react";
import { Button } from "../ui/button.tsx";

/**
 * Redeems a sign-in link with a POST, so that a chat app's link preview cannot use it up. With JavaScript, the form
 * submits itself.
 */
export function LinkForm({ token, action }: { token: string; action: (form: FormData) => Promise<void> }): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  useEffect(() => form.current?.requestSubmit(), []);
  return (
    <form ref={form} action={action}>
      <input type="hidden" name="token" value={token} />
      <Button tone="primary" className="w-full">
        Continue
      </Button>
    </form>
  );
}
