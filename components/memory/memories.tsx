import { Brain, Search } from "lucide-react";
import Form from "next/form";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { Button, ButtonLink } from "#components/ui/button.tsx";
import { Empty } from "#components/ui/empty.tsx";
import { Input } from "#components/ui/input.tsx";
import { MemoryFields, MemoryRow } from "./memory-row.tsx";
import { Composer, RowAction, Rows } from "./parts.tsx";

const PAGE = 50;

export async function Memories({ query, before }: { query?: string; before?: string }): Promise<ReactNode> {
  const { memories } = await call("memory.list", { query, before, limit: PAGE });
  const last = memories[PAGE - 1];
  return (
    <>
      <Composer command="memory.add">
        <MemoryFields />
        <Button tone="primary" className="ml-auto">
          Remember
        </Button>
      </Composer>
      <Form action="/memory" className="mb-3 flex gap-2">
        <Input
          key={query}
          type="search"
          name="q"
          aria-label="Search your memories"
          placeholder="Search your memories"
          defaultValue={query}
          className="grow"
        />
        <Button>
          <Search /> Search
        </Button>
      </Form>
      {memories.length > 0 ? (
        <Rows>
          {memories.map((memory) => (
            <MemoryRow
              key={memory.id}
              memory={memory}
              actions={
                <RowAction command="memory.forget" id={memory.id} tone="quiet" question="Forget this memory for good?">
                  Forget
                </RowAction>
              }
            />
          ))}
        </Rows>
      ) : query || before ? (
        <Empty title="No memory matches" icon={<Search />}>
          Try other words that the memory would contain.
        </Empty>
      ) : (
        <Empty title="Nothing is remembered yet" icon={<Brain />}>
          Add something above, or tell an agent to remember it. What an agent proposes shows here for you to approve.
        </Empty>
      )}
      {last && !query && (
        <ButtonLink href={`/memory?before=${last.id}`} className="mt-3">
          Older
        </ButtonLink>
      )}
    </>
  );
}
