import type { Metadata } from "next";
import { headers } from "next/headers";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { LinkForm } from "#components/login/link-form.tsx";
import { ProviderButtons } from "#components/login/provider-buttons.tsx";
import { Button, ButtonLink } from "#components/ui/button.tsx";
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
  const viewer = token ? await globalThis.switchboard.authenticate(await headers()) : undefined;
  const owner = viewer && (await call("login.owner", { token: String(token).slice(0, 200) })).name;
  const response = await globalThis.switchboard.route("signInProviders", new Request("about:blank"));
  const providers: { id: string; name: string }[] = await response.json();
  return (
    <main className="grid min-h-dvh place-items-center bg-frame p-4">
      <Card className="grid w-full max-w-sm gap-3 p-6 sm:p-8">
        <Logo className="mx-auto size-9" />
        <h1 className="mb-1 text-center font-semibold text-lg tracking-tight">Sign in to Switchboard</h1>
        {error && <Notice tone="bad">{ERRORS.get(error) ?? FAILED}</Notice>}
        {viewer && owner !== viewer.name ? (
          <>
            <p className="text-balance text-center">
              {`You are signed in as ${viewer.name}. ${owner ? `This link is for ${owner}.` : "This link no longer works."}`}
            </p>
            <ButtonLink href="/" tone="primary">{`Continue as ${viewer.name}`}</ButtonLink>
            {owner && (
              <form action={signIn} className="grid">
                <Button name="token" value={token}>{`Switch to ${owner}`}</Button>
              </form>
            )}
          </>
        ) : token ? (
          <LinkForm token={token} action={signIn} />
        ) : (
          <>
            <ProviderButtons providers={providers} />
            <p className="text-balance text-center text-muted">
              {providers.length > 0 ? "Or use" : "You need"} a one-time link. Ask an admin for one, say{" "}
              <Code>login</Code> to the bot in Slack, or run <Code>switchboard&nbsp;login</Code> on the server. In a
              clone, that is <Code>bin/switchboard&nbsp;login</Code>.
            </p>
          </>
        )}
      </Card>
    </main>
  );
}
