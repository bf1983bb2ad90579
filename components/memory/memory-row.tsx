import Link from "next/link";
import type { ReactNode } from "react";
import { Badge } from "#components/ui/badge.tsx";
import { Button } from "#components/ui/button.tsx";
import { Input, Select, Textarea } from "#components/ui/input.tsx";
import { Time } from "#components/ui/time.tsx";
import type { MemoryView } from "#memory/store.ts";
import { CommandForm } from "./form.tsx";
import { CATEGORY_LABELS, FORM, Fold, Row, repoLabel } from "./parts.tsx";

/** A run is a link; a person or a client is a name. */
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
      <Textarea
        name="text"
        aria-label="Memory"
        required
        rows={2}
        maxLength={2000}
        dir="auto"
        defaultValue={memory?.text}
        placeholder="Something that your agents should know"
      />
      <Select name="category" aria-label="Category" defaultValue={memory?.category}>
        {Object.entries(CATEGORY_LABELS).map(([value, label]) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </Select>
      <Input
        name="repo"
        aria-label="Repo"
        placeholder={memory?.repo ? repoLabel(memory.repo) : "Repo name or address"}
        className="hidden w-64 [form:has(option[value=project]:checked)_&]:block"
      />
    </>
  );
}

export function MemoryRow({ memory, actions }: { memory: MemoryView; actions: ReactNode }): ReactNode {
  const { id, text, category, repo, source, createdAt } = memory;
  const facts = (
    <>
      <Badge>{CATEGORY_LABELS[category]}</Badge>
      {repo && <span className="font-mono">{repoLabel(repo)}</span>}
      <span>
        from <Source name={source} />, <Time at={createdAt} />
      </span>
    </>
  );
  return (
    <Row text={text} facts={facts} actions={actions}>
      <Fold label="Edit">
        <CommandForm command="memory.edit" values={{ id }} className={FORM}>
          <MemoryFields key={`${category} ${repo} ${text}`} memory={memory} />
          <Button className="ml-auto">Save</Button>
        </CommandForm>
      </Fold>
    </Row>
  );
}
