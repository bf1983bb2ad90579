import type { ReactNode } from "react";
import type { ResultOf } from "#server/runtime.ts";
import { CommandButton } from "../form/command-button.tsx";
import { SelectControl, TextControl } from "../form/controls.tsx";
import type { FormAction } from "../form/state.ts";
import { Section } from "../ui/section.tsx";
import { Time } from "../ui/time.tsx";
import { AddForm, List, ROW } from "./list.tsx";

interface TokensProps extends ResultOf<"tokens.list"> {
  /** Undefined for the list of other people's tokens. */
  create?: FormAction;
}

export function Tokens({ tokens, create }: TokensProps): ReactNode {
  const add = create && (
    <AddForm action={create} label="Create token">
      <TextControl
        name="label"
        label="What the token is for"
        hideLabel
        placeholder="What it is for"
        className="min-w-40 flex-1"
      />
      <SelectControl
        name="expires"
        label="Expires after"
        hideLabel
        stored="90d"
        options={{
          "1d": "For a day",
          "30d": "For 30 days",
          "90d": "For 90 days",
          "365d": "For a year",
          never: "For good",
        }}
      />
    </AddForm>
  );
  return (
    <Section
      id="tokens"
      title={create ? "Tokens" : "Other people's tokens"}
      about={`A token lets the CLI, a script or an MCP client act as ${create ? "you" : "its owner"}.`}
    >
      <List empty={create ? "You have no tokens." : "Nobody else has a token."} add={add}>
        {tokens.map(({ id, user, label, createdAt, expiresAt }) => (
          <li key={id} className={ROW}>
            <span className="wrap-anywhere font-medium">{label ?? "Unnamed"}</span>
            {!create && <span className="wrap-anywhere text-muted">{user}</span>}
            <span className="grow font-mono text-muted text-xs">{id}</span>
            <span className="grow text-muted text-xs sm:grow-0">
              Made <Time at={createdAt} />,{" "}
              {expiresAt ? (
                <>
                  expires <Time at={expiresAt} />
                </>
              ) : (
                "never expires"
              )}
            </span>
            <CommandButton
              run="tokens.revoke"
              input={{ id }}
              confirm={create ? undefined : `Revoke this token of ${user}?`}
              tone="danger"
              aria-label={`Revoke ${label ?? id}`}
            >
              Revoke
            </CommandButton>
          </li>
        ))}
      </List>
    </Section>
  );
}
