import type { ReactNode } from "react";
import { AreaHeader, type AreaHeaderProps } from "../ui/area-header.tsx";

const TABS = { Runs: "/runs", "Pull requests": "/pulls", Schedules: "/schedules", Costs: "/costs" };

export function RunsHeader(props: Omit<AreaHeaderProps<never>, "tab"> & { title: keyof typeof TABS }): ReactNode {
  return <AreaHeader area="Runs and their results" pages={TABS} tab={props.title} {...props} />;
}
