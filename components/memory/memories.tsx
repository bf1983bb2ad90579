import { Brain, Search } from "lucide-react";
import Form from "next/form";
import type { ReactNode } from "react";
import { tryCommand } from "#app/_server/try-command.ts";
import { runCommand } from "#app/(dashboard)/actions.ts";
import { CommandButton } from "#components/form/command-button.tsx";
import { Submit } from "#components/form/form.tsx";
import { ButtonLink } from "#components/ui/button.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { SearchInput } from "#components/ui/search-input.tsx";
import { MemoryFields, MemoryRow } from "./memory-row.tsx";
import { Composer, Rows } from "./parts.tsx";
import { type MemoryQuery, memoryUrl } from "./query.ts";

const PAGE = 50;

export async function Memories({ place }: { place: MemoryQuery }): Promise<ReactNode> {
  const { q: query, before } = place;
  const listed = await tryCommand("memory.list", { query, before, limit: PAGE });
  const memories = listed.ok ? listed.result.memories : [];
  const last = listed.ok && listed.result.more ? memories.at(-1) : undefined;
  const empty =
    query || before ? (
      <Empty title="No memory matches" icon={<Search />}>
        {listed.ok ? "Try other words that the memory would contain." : listed.message}
      </Empty>
    ) : (
      <Empty title="Nothing is remembered yet" icon={<Brain />}>
        Add something above, or tell an agent to remember it. What an agent proposes shows here for you to approve.
      </Empty>
    );
  return (
    <>
      <Composer action={runCommand} values={{ command: "memory.add" }}>
        <MemoryFields />
        <Submit tone="primary" className="ml-auto">
          Remember
        </Submit>
      </Composer>
      <Form action="/memory" prefetch={false} role="search" className="mb-3">
        <SearchInput key={query} name="q" label="Search your memories" defaultValue={query} className="sm:w-72" />
      </Form>
      <Rows key={`${query}:${before}`} empty={empty}>
        {memories.map((memory) => (
          <MemoryRow
            key={memory.id}
            memory={memory}
            place={place}
            actions={
              <CommandButton
                run="memory.forget"
                input={{ id: memory.id }}
                tone="quiet"
                confirm="Forget this memory for good?"
              >
                Forget
              </CommandButton>
            }
          />
        ))}
      </Rows>
      {last && query && (
        <p className="mt-3 text-muted">{`These are the best ${PAGE} matches, and there are more. Add a word to narrow the search.`}</p>
      )}
      {last && !query && (
        <ButtonLink href={memoryUrl({ before: last.id })} size="small" className="mt-3">
          Older
        </ButtonLink>
      )}
    </>
  );
}
