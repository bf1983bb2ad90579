import type { ReactNode } from "react";
import { AreaHeader, type AreaHeaderProps } from "../ui/area-header.tsx";

const TABS = {
  You: "/settings",
  Connectors: "/settings/connectors",
  Channels: "/settings/channels",
  Groups: "/settings/groups",
  Rules: "/settings/rules",
  Deployment: "/settings/deployment",
  Commands: "/settings/commands",
};

export function SettingsHeader(props: AreaHeaderProps<keyof typeof TABS>): ReactNode {
  return <AreaHeader area="Settings" pages={TABS} {...props} />;
}
