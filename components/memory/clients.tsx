import { X } from "lucide-react";
import type { ReactNode } from "react";
import { call } from "#app/_server/call.ts";
import { addGrant, pairClient } from "#app/(dashboard)/memory/actions.ts";
import { CommandButton } from "#components/form/command-button.tsx";
import { Checkbox, TextControl } from "#components/form/controls.tsx";
import { Submit } from "#components/form/form.tsx";
import { StableList } from "#components/list/stable-list.tsx";
import { Badge } from "#components/ui/badge.tsx";
import { Code } from "#components/ui/code.tsx";
import { Time } from "#components/ui/time.tsx";
import type { Category } from "#platform/config/blocks/memory.ts";
import type { ResultOf } from "#server/runtime.ts";
import { CATEGORY_LABELS, Composer, FoldedForm, identityLabel, Row, Rows } from "./parts.tsx";

function GrantSummary({ categories, repo }: { categories: readonly Category[]; repo: string | null }): ReactNode {
  return (
    <span className="wrap-anywhere flex min-w-0 flex-wrap items-center gap-1.5 text-muted text-xs">
      {categories.map((category) => (
        <Badge key={category}>{CATEGORY_LABELS[category]}</Badge>
      ))}
      {categories.length === 0 && "Nothing"} in{" "}
      {repo ? <span className="font-mono">{identityLabel(repo)}</span> : "every project"}
    </span>
  );
}

function Client({ id, name, grants, settings, lastUsedAt }: ResultOf<"clients.list">["clients"][number]): ReactNode {
  const facts = (
    <>
      {grants.length === 0 && <Badge tone="warn">Reads nothing</Badge>}
      <span>
        {lastUsedAt ? (
          <>
            last used <Time at={lastUsedAt} />
          </>
        ) : (
          "never used"
        )}
      </span>
      {Object.entries(settings).map(([key, value]) => (
        <Code key={key}>{`${key}: ${value}`}</Code>
      ))}
    </>
  );
  const revoke = (
    <CommandButton
      run="clients.revoke"
      input={{ id }}
      tone="danger"
      confirm={`Unpair ${name}? Its token stops working at once.`}
    >
      Revoke
    </CommandButton>
  );
  return (
    <Row text={<span className="font-medium">{name}</span>} facts={facts} actions={revoke}>
      <StableList>
        {grants.map((grant) => (
          <li
            key={grant.id}
            className="mt-2 flex items-center justify-between gap-2 rounded-md bg-sunken py-0.5 pr-0.5 pl-2"
          >
            <GrantSummary {...grant} />
            <CommandButton
              run="grants.revoke"
              input={{ id: grant.id }}
              tone="quiet"
              size="icon"
              aria-label="Take this grant back"
              title="Take this grant back"
            >
              <X />
            </CommandButton>
          </li>
        ))}
      </StableList>
      <FoldedForm fold="Add a grant" action={addGrant} values={{ client: id }}>
        {Object.entries(CATEGORY_LABELS).map(([value, label]) => (
          // biome-ignore lint/a11y/noLabelWithoutControl: the checkbox is one
          <label key={value} className="mr-1 flex h-8 items-center gap-1.5">
            <Checkbox name="categories" value={value} stored /> {label}
          </label>
        ))}
        <TextControl name="repo" label="Only in this repo" hideLabel placeholder="Every project" className="grow" />
        <Submit>Grant</Submit>
      </FoldedForm>
    </Row>
  );
}

export async function Clients(): Promise<ReactNode> {
  const [{ clients }, { runs }, { program }] = await Promise.all([
    call("clients.list", {}),
    call("grants.list", {}),
    call("dashboard.program", {}),
  ]);
  return (
    <>
      <Composer action={pairClient}>
        <p className="w-full text-muted">
          For your own OpenCode, run <Code>{`${program} coding install --targets opencode`}</Code> in a project. Pair
          another program here.
        </p>
        <TextControl name="name" hideLabel label="Client name" required placeholder="Client name" className="grow" />
        <Submit tone="primary">Pair</Submit>
      </Composer>
      <Rows>
        <Row
          key="runs"
          text={<span className="font-medium">Your runs</span>}
          facts={
            <>
              <GrantSummary categories={runs.categories} repo={null} />
              <span>
                Narrow this with <Code>/config set me --memory.categories fact</Code> in the chat
              </span>
            </>
          }
        />
        {clients.map((client) => (
          <Client key={client.id} {...client} />
        ))}
      </Rows>
    </>
  );
}
