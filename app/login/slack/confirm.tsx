"use client";

import { type ReactNode, useActionState } from "react";
import { Button } from "#components/ui/button.tsx";
import { Notice } from "#components/ui/notice.tsx";
import { linkAccounts } from "./actions.ts";

export function Confirm({ token }: { token: string }): ReactNode {
  const [error, action, pending] = useActionState(linkAccounts, undefined);
  return (
    <form action={action} className="space-y-3">
      <input type="hidden" name="token" value={token} />
      <label className="flex items-start gap-2">
        <input type="checkbox" required className="mt-1 accent-ink" />I typed login in Slack myself, and that account is
        mine.
      </label>
      {error && <Notice tone="bad">{error}</Notice>}
      <Button tone="primary" className="w-full" disabled={pending}>
        Link accounts
      </Button>
    </form>
  );
}
