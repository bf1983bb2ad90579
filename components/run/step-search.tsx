import { CircleAlert } from "lucide-react";
import Form from "next/form";
import type { ReactNode } from "react";
import { HiddenFields } from "../form/hidden-fields.tsx";
import { ButtonLink } from "../ui/button.tsx";
import { SearchInput } from "../ui/search-input.tsx";
import { buildUrl } from "../ui/url.ts";

export function StepSearch({ run, q, errors }: { run: string; q?: string; errors?: string }): ReactNode {
  const path = `/runs/${run}`;
  return (
    <Form
      action={path}
      prefetch={false}
      scroll={false}
      role="search"
      className="flex grow items-center justify-end gap-1.5"
    >
      <SearchInput key={q} name="q" label="Search this run" defaultValue={q} className="w-32 grow sm:max-w-52" />
      <HiddenFields values={{ errors }} />
      <ButtonLink
        href={buildUrl(path, { q, errors: errors ? undefined : 1 })}
        scroll={false}
        size="small"
        tone={errors ? "primary" : "plain"}
        aria-current={errors ? true : undefined}
      >
        <CircleAlert />
        Errors only
      </ButtonLink>
    </Form>
  );
}
