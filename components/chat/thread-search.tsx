import Form from "next/form";
import type { ReactNode } from "react";
import { SearchInput } from "../ui/search-input.tsx";

export function ThreadSearch({ text, className }: { text?: string; className?: string }): ReactNode {
  return (
    <Form action="/threads" prefetch={false} className={className}>
      <SearchInput key={text} name="q" label="Search threads" defaultValue={text} />
    </Form>
  );
}
