import { ChevronRight } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import type { ResultOf } from "#server/runtime.ts";
import { CommandButton } from "../form/command-button.tsx";
import { TextControl } from "../form/controls.tsx";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Code } from "../ui/code.tsx";
import { Section } from "../ui/section.tsx";
import { AddForm, List, ROW } from "./list.tsx";
import { RepoAccess } from "./repo-access.tsx";

type Provider = ResultOf<"providers.list">["providers"][number];

function ProviderRow({ name, keyVariable, ready, builtin }: Provider): ReactNode {
  const good = keyVariable ? "key set" : "ready";
  return (
    <li className={ROW}>
      <span className="font-medium">{name}</span>
      <span className="wrap-anywhere grow font-mono text-muted text-xs">{keyVariable}</span>
      <Badge tone={ready ? "good" : builtin ? "neutral" : "bad"}>{ready ? good : "no usable key"}</Badge>
    </li>
  );
}

export function Providers({ providers }: { providers: Provider[] }): ReactNode {
  const isInUse = ({ ready, builtin }: Provider): boolean => ready || !builtin;
  const others = providers.filter((provider) => !isInUse(provider));
  const more = others.length > 0 && (
    <details className="border-t">
      <summary className={`${ROW} justify-between text-muted -outline-offset-2 hover:text-ink`}>
        {`${others.length} more that need only a key`}
        <ChevronRight className="transition-transform in-open:rotate-90" />
      </summary>
      <ul className="divide-y border-t">
        {others.map((provider) => (
          <ProviderRow key={provider.name} {...provider} />
        ))}
      </ul>
    </details>
  );
  return (
    <Section
      id="providers"
      title="Providers"
      about="Keys come from the environment or .env.local, and are never shown."
    >
      <List empty="No provider has a key. Put one in .env.local, then reload the files." add={more}>
        {providers.filter(isInUse).map((provider) => (
          <ProviderRow key={provider.name} {...provider} />
        ))}
      </List>
    </Section>
  );
}

export function Repos({
  repos,
  mayEdit,
  isAdmin,
}: ResultOf<"repos.list"> & { mayEdit: boolean; isAdmin: boolean }): ReactNode {
  const add = mayEdit && (
    <AddForm action={runCommand} values={{ command: "repos.add" }} label="Add repo">
      <TextControl name="name" label="New repo's name" hideLabel placeholder="Name" className="w-36" />
      <TextControl
        name="url"
        label="New repo's address"
        hideLabel
        placeholder="HTTPS or SSH address"
        className="min-w-40 flex-1"
      />
      <TextControl
        name="description"
        label="What the new repo holds"
        hideLabel
        placeholder="What it holds, in a line"
        className="min-w-40 flex-1"
      />
      <TextControl
        name="tokenEnv"
        label="The variable that holds its token"
        hideLabel
        placeholder="Token's variable, if any"
        className="w-44"
      />
    </AddForm>
  );
  return (
    <Section
      id="repos"
      title="Repos"
      about={mayEdit ? "Access is tested before a repo is added." : "Adding one needs the repos:write grant."}
    >
      <List empty="No repos yet. Agents with a workspace need one." add={add}>
        {repos.map(({ name, url, source, ...rest }) => (
          <li key={name} className={ROW}>
            <Link
              href={`/repos/${name}`}
              prefetch={false}
              className="wrap-anywhere font-medium underline decoration-edge underline-offset-4 hover:decoration-ink"
            >
              {name}
            </Link>
            <span className="wrap-anywhere min-w-0 flex-1 font-mono text-muted text-xs">{url}</span>
            {source === "config" ? (
              <Badge>config.yaml</Badge>
            ) : (
              mayEdit && (
                <CommandButton
                  run="repos.remove"
                  input={{ name }}
                  confirm={`Remove ${name}? Its threads cannot go on, and it stops being anyone's default repo.`}
                  tone="danger"
                  aria-label={`Remove ${name}`}
                >
                  Remove
                </CommandButton>
              )
            )}
            {isAdmin && <RepoAccess repo={{ name, url, source, ...rest }} />}
          </li>
        ))}
      </List>
    </Section>
  );
}

export function Hosts({ allow, registries }: { allow: string[]; registries: string[] }): ReactNode {
  return (
    <Section
      id="hosts"
      title="Allowed hosts"
      about="What a sandbox may reach besides its repo. Set egress.allow in config.yaml."
    >
      <Card>
        <dl className="divide-y">
          {Object.entries({ "egress.allow": allow, "Package registries": registries }).map(([label, hosts]) => (
            <div key={label} className={ROW}>
              <dt className="w-36 font-medium">{label}</dt>
              <dd className="flex min-w-48 flex-1 flex-wrap gap-1.5 text-muted">
                {hosts.length > 0 ? hosts.map((host) => <Code key={host}>{host}</Code>) : "None"}
              </dd>
            </div>
          ))}
        </dl>
      </Card>
    </Section>
  );
}
