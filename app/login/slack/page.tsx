import type { Metadata } from "next";
import { headers } from "next/headers";
import { redirect } from "next/navigation";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { ActionForm, Submit } from "#components/form/form.tsx";
import { OutcomeNotice } from "#components/form/outcome.tsx";
import { Card } from "#components/ui/card.tsx";
import { linkAccounts } from "./actions.ts";

export const metadata: Metadata = { title: "Link Slack" };

/** Asks for confirmation before linking accounts, because the link may have been forwarded by someone else. */
export default async function LinkSlackPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: string | string[] }>;
}): Promise<ReactNode> {
  const token = String((await searchParams).token ?? "").slice(0, 200);
  const signIn = `/login?${new URLSearchParams({ token })}`;
  const viewer = await globalThis.switchboard.authenticate(await headers());
  const asker = viewer && (await call("slack.link-offer", { token })).asker;
  if (!viewer || !asker) redirect(signIn);

  return (
    <main className="grid min-h-dvh place-items-center bg-frame p-4">
      <Card className="w-full max-w-sm space-y-4 p-6">
        <h1 className="font-semibold text-lg">Link a Slack account?</h1>
        <dl className="grid grid-cols-[auto_1fr] gap-x-4 gap-y-1 rounded-md bg-sunken p-3 wrap-anywhere">
          <dt className="text-muted">In Slack</dt>
          <dd>
            <span className="font-medium">{asker.name}</span>{" "}
            <span className="font-mono text-muted text-xs">{asker.slackId}</span>
          </dd>
          <dt className="text-muted">Signed in as</dt>
          <dd className="font-medium">{viewer.name}</dd>
        </dl>
        <p className="text-muted">
          The two become one user, with the settings, runs and grants of both. That Slack account can then do all that
          you can, and this cannot be undone. If someone sent you this link, cancel.
        </p>
        <ActionForm action={linkAccounts} values={{ token }} className="grid gap-3">
          <label className="flex items-start gap-2">
            <input type="checkbox" required className="mt-1" />I typed login in Slack myself, and that account is mine.
          </label>
          <OutcomeNotice />
          <Submit tone="primary">Link accounts</Submit>
        </ActionForm>
        <p className="flex flex-wrap justify-between gap-2 text-muted">
          <a href="/" className="link">
            Cancel
          </a>
          <a href={signIn} className="link">
            Sign in as {asker.name} instead
          </a>
        </p>
      </Card>
    </main>
  );
}
