import type { ReactNode } from "react";
import { PageHeader } from "../ui/page-header.tsx";
import { Tabs } from "../ui/tabs.tsx";

const TABS = {
  You: "/settings",
  Connectors: "/settings/connectors",
  Channels: "/settings/channels",
  Groups: "/settings/groups",
  Rules: "/settings/rules",
  Deployment: "/settings/deployment",
  Commands: "/settings/commands",
};

interface HeaderProps {
  tab: keyof typeof TABS;
  title: string;
  about: ReactNode;
  children?: ReactNode;
}

export function SettingsHeader({ tab, ...header }: HeaderProps): ReactNode {
  const tabs = Object.entries(TABS).map(([label, href]) => ({ label, href, current: label === tab }));
  return (
    <>
      <Tabs label="Settings" tabs={tabs} className="mb-6 border-b pb-3" />
      <PageHeader {...header} />
    </>
  );
}
