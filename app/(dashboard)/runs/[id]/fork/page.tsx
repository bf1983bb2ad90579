import { notFound } from "next/navigation";
import type { ReactNode } from "react";
import { tryCommand } from "#app/_server/try-command.ts";
import { AreaControl, SelectControl, TextControl } from "#components/form/controls.tsx";
import { ActionForm, Submit } from "#components/form/form.tsx";
import { Outcome } from "#components/form/outcome.tsx";
import { ForkEffects } from "#components/run/fork-effects.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { Card } from "#components/ui/card.tsx";
import { parseSeq, readQuery, stepUrl } from "#components/ui/url.ts";
import { callLine } from "#core/call-line.ts";
import { DEMO_MODEL, HARNESSES } from "#core/constants.ts";
import { loadOverview, type RunPageProps } from "../overview.ts";
import { forkRun } from "./actions.ts";

export const metadata = { title: "Fork a run" };

export default async function ForkPage({ params, searchParams }: RunPageProps): Promise<ReactNode> {
  const { id, harness, model } = (await loadOverview((await params).id)).run;
  const step = parseSeq((await readQuery(searchParams)).step) ?? notFound();
  const preview = await tryCommand("dashboard.fork", { id, step });
  const { call, effects } = preview.ok ? preview.result : notFound();
  return (
    <div className="mx-auto grid w-full max-w-2xl grid-cols-1 gap-4">
      <div>
        <h1 className="font-semibold text-xl tracking-tight">{`Fork from step ${step}`}</h1>
        <p className="mt-1 text-muted">
          A new thread gets the files and the conversation as they were just after this call, on a branch of its own.
          The original stays as it is.
        </p>
      </div>
      <Card className="wrap-anywhere px-3 py-2 font-mono text-xs/5">{callLine(call)}</Card>
      <ForkEffects effects={effects} />
      <ActionForm action={forkRun} once values={{ id, step: String(step) }} className="grid gap-4 sm:grid-cols-2">
        <AreaControl name="text" label="What should it do from here?" required className="sm:col-span-2" />
        <SelectControl name="harness" label="Harness" options={HARNESSES} stored={harness} />
        <TextControl name="model" label="Model" placeholder={model === DEMO_MODEL ? "provider/model" : model} />
        <div className="flex flex-wrap items-center gap-2 sm:col-span-2">
          <Submit tone="primary">Start the fork</Submit>
          <ButtonLink href={stepUrl(id, step)} tone="quiet">
            Back to the run
          </ButtonLink>
          <Outcome />
        </div>
      </ActionForm>
    </div>
  );
}
