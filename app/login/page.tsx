import type { Metadata } from "next";
import type { ReactNode } from "react";
import { LinkForm } from "#components/login/link-form.tsx";
import { ProviderButtons } from "#components/login/provider-buttons.tsx";
import { Card } from "#components/ui/card.tsx";
import { Code } from "#components/ui/code.tsx";
import { Logo } from "#components/ui/logo.tsx";
import { Notice } from "#components/ui/notice.tsx";
import { signIn } from "./actions.ts";

export const metadata: Metadata = { title: "Sign in" };

const ERRORS = new Map([
  ["link", "That link has been used, or has expired."],
  ["AccessDenied", "That account has no verified address that is listed here. Ask an admin to add yours."],
  ["disabled", "Your account is disabled. An admin can enable it again."],
]);

const FAILED = "Signing in did not work. Try again; the server's log has the cause.";

export default async function LoginPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: string; error?: string }>;
}): Promise<ReactNode> {
  const { token, error } = await searchParams;
  const response = await globalThis.switchboard.route("signInProviders", new Request("about:blank"));
  const providers: { id: string; name: string }[] = await response.json();
  return (
    <main className="grid min-h-dvh place-items-center bg-frame p-4">
      <Card className="grid w-full max-w-sm gap-3 p-6 sm:p-8">
        <Logo className="mx-auto size-9" />
        <h1 className="mb-1 text-center font-semibold text-lg tracking-tight">Sign in to Switchboard</h1>
        {error && <Notice tone="bad">{ERRORS.get(error) ?? FAILED}</Notice>}
        {token ? (
          <LinkForm token={token} action={signIn} />
        ) : (
          <>
            <ProviderButtons providers={providers} />
            <p className="text-balance text-center text-muted">
              {providers.length > 0 ? "Or use" : "You need"} a one-time link. Ask an admin for one, say{" "}
              <Code>login</Code> to the bot in Slack, or run <Code>switchboard&nbsp;login</Code>.
            </p>
          </>
        )}
      </Card>
    </main>
  );
}
