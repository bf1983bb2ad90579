import Link from "next/link";
import type { ReactNode } from "react";
import { editMemory } from "#app/(dashboard)/memory/actions.ts";
import { AreaControl, SelectControl, TextControl } from "#components/form/controls.tsx";
import { ActionForm, Submit } from "#components/form/form.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { Time } from "#components/ui/time.tsx";
import type { MemoryView } from "#features/memory/store.ts";
import { CATEGORY_LABELS, Fields, identityLabel, Row } from "./parts.tsx";
import { type MemoryQuery, memoryUrl } from "./query.ts";

/** Shows where something came from: a link for a run, or the name of a user or client. */
export function Source({ name }: { name: string }): ReactNode {
  if (!/^run_\w+$/.test(name)) return name;
  return (
    <Link href={`/runs/${name}`} prefetch={false} className="link">
      a run
    </Link>
  );
}

export function MemoryFields({ memory }: { memory?: MemoryView }): ReactNode {
  return (
    <>
      <AreaControl
        name="text"
        label="Memory"
        hideLabel
        required
        stored={memory?.text}
        placeholder="Something that your agents should know"
        className="w-full"
      />
      <SelectControl
        name="category"
        label="Category"
        hideLabel
        stored={memory?.category ?? "preference"}
        options={CATEGORY_LABELS}
      />
      {/* Only a project memory has a repo, but this field is never hidden while it has a value. */}
      <TextControl
        name="repo"
        label="Repo"
        hideLabel
        placeholder={memory?.repo ? identityLabel(memory.repo) : "Repo name or address"}
        className="w-64 has-placeholder-shown:[form:not(:has([value=project]:checked))_&]:hidden"
      />
    </>
  );
}

export function MemoryRow({
  memory,
  place,
  actions,
}: {
  memory: MemoryView;
  place: MemoryQuery;
  actions: ReactNode;
}): ReactNode {
  const { id, text, category, repo, source, createdAt } = memory;
  const facts = (
    <>
      <Badge>{CATEGORY_LABELS[category]}</Badge>
      {repo && <span className="font-mono">{identityLabel(repo)}</span>}
      <span>
        from <Source name={source} />, <Time at={createdAt} />
      </span>
    </>
  );
  if (place.edit !== id) {
    const edit = (
      <ButtonLink href={`${memoryUrl({ ...place, edit: id })}#${id}`} scroll={false} replace tone="quiet" size="small">
        Edit
      </ButtonLink>
    );
    return (
      <Row
        id={id}
        text={text}
        facts={facts}
        actions={
          <>
            {edit}
            {actions}
          </>
        }
      />
    );
  }
  return (
    <li id={id} className="bg-sunken/50 px-3.5 py-3">
      <ActionForm action={editMemory} values={{ ...place, id, drawn: JSON.stringify(text) }}>
        <Fields>
          <MemoryFields memory={memory} />
          <ButtonLink
            href={memoryUrl({ ...place, edit: undefined })}
            scroll={false}
            replace
            tone="quiet"
            className="ml-auto"
          >
            Cancel
          </ButtonLink>
          <Submit tone="primary">Save</Submit>
        </Fields>
      </ActionForm>
    </li>
  );
}
