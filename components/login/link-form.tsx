"use client";

import { type ReactNode, useEffect, useRef } from "react";
import { Button } from "../ui/button.tsx";

/** A link is used up by a POST, so that a chat's preview of it does not. With scripts on, that takes no click. */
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
