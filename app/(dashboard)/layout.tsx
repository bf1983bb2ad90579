import Link from "next/link";
import type { ReactNode } from "react";
import { viewer } from "#app/_server/call.ts";

export default async function DashboardLayout({ children }: { children: ReactNode }): Promise<ReactNode> {
  const { name } = await viewer();
  return (
    <>
      <nav className="flex h-12 items-center gap-5 border-b bg-surface px-4">
        <b>Switchboard</b>
        <Link href="/runs">Runs</Link>
        <span className="ml-auto text-muted">{name}</span>
      </nav>
      <main className="mx-auto max-w-5xl px-4 py-6">{children}</main>
    </>
  );
}
