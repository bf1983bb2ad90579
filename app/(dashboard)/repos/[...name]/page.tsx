import type { Metadata } from "next";
import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { load } from "#app/_server/call.ts";
import { RepoBuild } from "#components/repo/build.tsx";
import { RepoEnvironment } from "#components/repo/environment.tsx";
import { RepoSettings } from "#components/repo/settings.tsx";
import { SettingsHeader } from "#components/settings/header.tsx";
import { isAppError } from "#core/errors.ts";

export const metadata: Metadata = { title: "Repo" };

export default async function RepoPage({ params }: { params: Promise<{ name: string[] }> }): Promise<ReactNode> {
  const repo = await load("repos.show", { name: (await params).name.join("/") }).catch((error) =>
    isAppError(error) && error.code === "invalid" ? notFound() : Promise.reject(error),
  );
  return (
    <>
      <SettingsHeader
        tab="Deployment"
        title={repo.name}
        about={<span className="wrap-anywhere font-mono text-xs">{repo.url}</span>}
      />
      <RepoEnvironment {...repo} />
      <RepoBuild {...repo} />
      <RepoSettings {...repo} />
    </>
  );
}
