import type { ReactNode } from "react";
import { runCommand } from "#app/(dashboard)/actions.ts";
import type { ResultOf } from "#server/runtime.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { CommandButton } from "../form/command-button.tsx";
import { TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import type { FormAction } from "../form/state.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Code } from "../ui/code.tsx";
import { plural } from "../ui/format.ts";
import { Section } from "../ui/section.tsx";
import { List, ROW } from "./list.tsx";
import { FormFooter } from "./settings-form.tsx";

type Connector = ResultOf<"connectors.list">["connectors"][number];

interface Controls {
  isAdmin: boolean;
  connect: FormAction;
}

function ConnectorRow({ connector, isAdmin, connect }: Controls & { connector: Connector }): ReactNode {
  const { name, url, connected, problem, tools, people } = connector;
  return (
    <li className={ROW}>
      <span className="font-medium">{name}</span>
      <span className="wrap-anywhere min-w-40 flex-1 font-mono text-muted text-xs">{url}</span>
      {connected ? (
        <>
          <Badge tone="good">connected, {plural(tools, "tool")}</Badge>
          <CommandButton
            run="connectors.disconnect"
            input={{ name }}
            confirm={`Disconnect your ${name} account?`}
            aria-label={`Disconnect ${name}`}
          >
            Disconnect
          </CommandButton>
        </>
      ) : (
        <ButtonsForm action={connect} values={{ name }} className="justify-end">
          <Submit size="small" tone="primary" aria-label={`Connect ${name}`}>
            Connect
          </Submit>
        </ButtonsForm>
      )}
      {isAdmin && (
        <CommandButton
          run="connectors.remove"
          input={{ name }}
          tone="danger"
          confirm={`Remove ${name} for everyone? This disconnects ${plural(people, "account")}.`}
          aria-label={`Remove ${name}`}
        >
          Remove
        </CommandButton>
      )}
      {problem && (
        <p role="alert" className="wrap-anywhere basis-full text-bad text-xs">
          {problem}
        </p>
      )}
    </li>
  );
}

export function Connectors({ connectors, ...controls }: Controls & { connectors: Connector[] }): ReactNode {
  return (
    <Section
      id="accounts"
      title="Your accounts"
      about="Only runs that you ask for use them, and never one that answers on an issue or pull request. Others cannot read these tools' input and output, but they can read what the model says about it."
    >
      <List empty={controls.isAdmin ? "No connectors yet. Add one below." : "No connectors yet. An admin can add one."}>
        {connectors.map((connector) => (
          <ConnectorRow key={connector.name} connector={connector} {...controls} />
        ))}
      </List>
    </Section>
  );
}

export function AddConnector({ redirectUrl }: { redirectUrl: string }): ReactNode {
  return (
    <Section id="add" title="Add a connector" about="Any MCP server that signs people in with OAuth.">
      <Card>
        <ActionForm action={runCommand} values={{ command: "connectors.add" }} label="Add connector">
          <div className="grid gap-4 p-4 md:grid-cols-3">
            <TextControl name="name" label="Name" placeholder="tracker" required />
            <TextControl
              name="url"
              label="Address"
              placeholder="https://mcp.example.com/mcp"
              className="md:col-span-2"
              required
            />
            <TextControl name="scope" label="Scopes" hint="Leave empty for those that the server asks for." />
            <TextControl name="clientId" label="Client id" hint="Only if the service makes you register a client." />
            <TextControl name="clientSecretEnv" label="Secret's variable" hint="Its name, not the secret itself." />
            <p className="wrap-anywhere text-muted text-xs md:col-span-3">
              A client that you register needs the redirect address <Code>{redirectUrl}</Code>
            </p>
          </div>
          <FormFooter>
            <div className="flex min-h-8 min-w-0 flex-1 items-center">
              <Outcome marked />
            </div>
            <Submit tone="primary">Add connector</Submit>
          </FormFooter>
        </ActionForm>
      </Card>
    </Section>
  );
}
