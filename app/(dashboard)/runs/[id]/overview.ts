import type { Metadata } from "next";
import { cache } from "react";
import { load } from "#app/_server/call.ts";
import type { Overview } from "#components/run/facts-bar.tsx";
import type { SearchParams } from "#components/ui/url.ts";
import { headline } from "#core/text.ts";

export interface RunPageProps {
  params: Promise<{ id: string }>;
  searchParams: SearchParams;
}

export const loadOverview: (id: string) => Promise<Overview> = cache((id) =>
  load("dashboard.run", { id: id.slice(0, 100) }),
);

export async function runMetadata({ params }: RunPageProps): Promise<Metadata> {
  return { title: headline((await loadOverview((await params).id)).run.request, 60) };
}
