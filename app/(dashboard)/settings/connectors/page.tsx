import type { Metadata } from "next";
import type { ReactNode } from "react";
import { call, viewer } from "#app/_server/call.ts";
import { AddConnector, Connectors } from "#components/settings/connectors.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { Notice } from "#components/ui/notice.tsx";
import { connect } from "./actions.ts";

export const metadata: Metadata = { title: "Connectors" };

export default async function ConnectorsPage({
  searchParams,
}: {
  searchParams: Promise<{ link?: string }>;
}): Promise<ReactNode> {
  const [{ admin, name }, { link }, list] = await Promise.all([viewer(), searchParams, call("connectors.list", {})]);
  return (
    <>
      <SettingsHeader
        tab="Connectors"
        title="Connectors"
        about="Let your runs use your own account with a tracker, an error monitor or another service."
      />
      {link === "unknown" && (
        <Notice tone="bad" title="Nothing was connected" className="mb-6">
          That link was not made for {name}, or a newer one has replaced it. Choose Connect to start again.
        </Notice>
      )}
      <Connectors connectors={list.connectors} isAdmin={admin} connect={connect} />
      {admin && <AddConnector redirectUrl={list.redirectUrl} />}
    </>
  );
}
