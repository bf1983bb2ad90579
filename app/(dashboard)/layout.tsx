import Link from "next/link";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { Account } from "#components/shell/account.tsx";
import { Navigation } from "#components/shell/navigation.tsx";
import { PointerGuard } from "#components/shell/pointer-guard.tsx";
import { PulseProvider } from "#components/shell/pulse.tsx";
import { buttonClass } from "#components/ui/button.tsx";
import { Logo } from "#components/ui/logo.tsx";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const [{ name }, pulse] = await Promise.all([viewer(), call("dashboard.pulse", {})]);
  return (
    <PulseProvider initial={pulse}>
      <PointerGuard />
      <a
        href="#main"
        className={buttonClass({ className: "fixed top-2 left-2 z-50 not-focus:-translate-y-20 not-focus:opacity-0" })}
      >
        Skip to content
      </a>
      <header className="z-30 flex h-12 items-center border-b bg-frame px-1 sm:gap-2 sm:px-4 lg:fixed lg:inset-y-0 lg:left-0 lg:h-auto lg:w-52 lg:flex-col lg:items-stretch lg:gap-3 lg:border-r lg:border-b-0 lg:px-3 lg:pt-2 lg:pb-3">
        <Link
          href="/"
          prefetch={false}
          className="flex h-8 items-center gap-2 rounded-md font-semibold text-base tracking-tight max-sm:hidden lg:px-1.5"
        >
          <Logo />
          <span className="max-lg:sr-only">Switchboard</span>
        </Link>
        <Navigation />
        <Account name={name} />
      </header>
      <div className="lg:pl-52">
        {/* A page with `data-bleed` fills the window and handles its own layout. */}
        <main
          id="main"
          className="mx-auto max-w-6xl px-4 py-6 has-data-bleed:max-w-none has-data-bleed:p-0 sm:px-8 sm:py-8"
        >
          {children}
        </main>
      </div>
    </PulseProvider>
  );
}
