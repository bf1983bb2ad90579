import type { ComponentProps, ReactNode } from "react";
import { PageHeader } from "./page-header.tsx";
import { Tabs } from "./tabs.tsx";

export type AreaHeaderProps<Tab> = ComponentProps<typeof PageHeader> & { tab: Tab };

/** A page's heading, under the tabs of the area that it belongs to. `pages` maps each tab to its address. */
export function AreaHeader({
  area,
  pages,
  tab,
  ...header
}: AreaHeaderProps<string> & { area: string; pages: Record<string, string> }): ReactNode {
  const tabs = Object.entries(pages).map(([label, href]) => ({ label, href, current: label === tab }));
  return (
    <>
      <Tabs label={area} tabs={tabs} className="mb-6 flex-wrap border-b pb-3" />
      <PageHeader {...header} />
    </>
  );
}
