"use client";

import { type ReactNode, useState } from "react";
import { HARNESSES } from "#core/constants.ts";
import { repoLabel } from "#core/repo-label.ts";
import type { RunView } from "#engine/runs/view.ts";
import type { ResultOf } from "#server/runtime.ts";
import { useForm } from "../form/form.tsx";
import { BARE_SELECT } from "../ui/input.tsx";

export type Choices = ResultOf<"dashboard.choices">;

interface PickerProps {
  label: string;
  /** What the run gets if nothing is picked. */
  otherwise: string | undefined;
  options: readonly string[];
  picked?: string;
  onPick?(value: string): void;
}

function Picker({ label, otherwise, options, picked, onPick }: PickerProps): ReactNode {
  const name = label.toLowerCase();
  return (
    <select
      name={name}
      defaultValue={useForm().state.typed?.[name] ?? picked}
      aria-label={label}
      title={label}
      onChange={({ target }) => onPick?.(target.value)}
      className={`${BARE_SELECT} min-w-0 font-medium text-xs hover:bg-ink/5 has-[[value='']:checked]:text-muted`}
    >
      <option value="">{otherwise ?? `No ${name}`}</option>
      <optgroup label={label}>
        {options.map((option) => (
          <option key={option}>{option}</option>
        ))}
      </optgroup>
    </select>
  );
}

/** A setting that can no longer be changed. */
function Fixed({ label, value }: { label: string; value: string | null | undefined }): ReactNode {
  return (
    value && (
      <span title={label} className="max-w-44 truncate px-2 font-medium text-muted text-xs/7">
        <span className="sr-only">{`${label}: `}</span>
        {value}
      </span>
    )
  );
}

/** Shows what the next run will use, and lets a person change it. While `last` is live, its settings are only shown. */
export function Pickers({ choices, last }: { choices: Choices; last?: RunView }): ReactNode {
  const { defaults } = choices;
  const [pickedRepo, pickRepo] = useState("");
  const [pickedAgent, pickAgent] = useState("");
  const repo = pickedRepo || defaults.repo;
  const agent = pickedAgent || (!pickedRepo && defaults.lastAgent) || defaults.agent || (repo ? "coding" : "general");
  const { harness, model, mode } = defaults.byAgent[agent] ?? {};
  const fixedRepo = (
    <>
      <Fixed label="Repo" value={defaults.repo && repoLabel(defaults.repo)} />
      <Fixed label="Base branch" value={defaults.base && `from ${defaults.base}`} />
    </>
  );
  if (last && !last.endedAt)
    return (
      <>
        {fixedRepo}
        <Fixed label="Agent" value={last.agent} />
        <Fixed label="Harness" value={last.harness} />
        <Fixed label="Model" value={last.model} />
        <Fixed label="Mode" value={`${last.mode} mode`} />
      </>
    );
  return (
    <>
      {defaults.isRepoFixed ? (
        fixedRepo
      ) : (
        <Picker label="Repo" otherwise={defaults.repo} options={choices.repos} onPick={pickRepo} />
      )}
      {repo && !defaults.isRepoFixed && (
        <input
          name="base"
          aria-label="Base branch"
          title="Base branch"
          placeholder="default branch"
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
          className="field-sizing-content h-7 max-w-44 rounded-md px-2 font-medium text-xs placeholder:text-muted hover:bg-ink/5"
        />
      )}
      <Picker label="Agent" otherwise={agent} options={choices.agents} onPick={pickAgent} />
      <Picker
        label="Harness"
        otherwise={harness}
        options={HARNESSES}
        picked={last?.harnessScope === "request" ? last.harness : undefined}
      />
      <Picker label="Model" otherwise={model} options={choices.models} />
      <Picker label="Mode" otherwise={`${mode} mode`} options={choices.modes} />
    </>
  );
}
