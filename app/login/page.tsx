import type { Metadata } from "next";
import type { ReactNode } from "react";
import { LinkForm } from "#components/login/link-form.tsx";
import { Card } from "#components/ui/card.tsx";
import { signIn } from "./actions.ts";

export const metadata: Metadata = { title: "Sign in" };

export default async function LoginPage({
  searchParams,
}: {
  searchParams: Promise<{ token?: string; error?: string }>;
}): Promise<ReactNode> {
  const { token, error } = await searchParams;
  return (
    <main className="grid min-h-dvh place-items-center p-4">
      <Card className="w-full max-w-sm space-y-3 p-6">
        <h1 className="font-semibold text-lg">Sign in to Switchboard</h1>
        {error && (
          <p role="alert" className="text-bad">
            That link has been used, or has expired.
          </p>
        )}
        {token ? (
          <LinkForm token={token} action={signIn} />
        ) : (
          <p className="text-muted">
            You need a one-time link. Ask an admin for one, or run{" "}
            <code className="font-mono text-ink">switchboard login</code>.
          </p>
        )}
      </Card>
    </main>
  );
}
