import type { ReactNode } from "react";
import type { ResultOf } from "#server/runtime.ts";
import { ButtonsForm } from "../form/buttons.tsx";
import { TextControl } from "../form/controls.tsx";
import { FieldForm } from "../form/field-form.tsx";
import { Submit } from "../form/form.tsx";
import type { FormAction } from "../form/state.ts";
import { Badge } from "../ui/badge.tsx";
import { Card } from "../ui/card.tsx";
import { Section } from "../ui/section.tsx";
import { ROW } from "./list.tsx";

interface Props extends ResultOf<"traces.show"> {
  /** Undefined for someone who is not an admin. */
  change: FormAction | undefined;
}

export function Traces({ collector, endpoint, fromEnvironment, content, change }: Props): ReactNode {
  return (
    <Section id="traces" title="Traces" about="Each run is sent as an OpenTelemetry trace when it ends.">
      <Card>
        <ul className="divide-y">
          <li className={ROW}>
            <span className="w-40 font-medium">Collector</span>
            <span className="wrap-anywhere flex-1 font-mono text-muted text-xs">{collector}</span>
            <Badge tone={collector ? "good" : "neutral"}>{collector ? "on" : "off"}</Badge>
          </li>
          {change && !fromEnvironment && (
            <li className="p-4">
              <FieldForm action={change} button="Save address">
                <TextControl
                  name="endpoint"
                  label="The collector's OTLP/HTTP address"
                  stored={endpoint ?? ""}
                  placeholder="http://collector.internal:4318"
                  hint="Leave it empty to turn traces off."
                />
              </FieldForm>
            </li>
          )}
          <li className={ROW}>
            <span className="w-40 font-medium">Prompts and outputs</span>
            <span className="flex-1 text-muted">{content ? "Included" : "Left out"}</span>
            {change && (
              <ButtonsForm
                action={change}
                values={{ content: String(!content) }}
                confirm={
                  content
                    ? "Leave prompts and outputs out of traces?"
                    : "Send requests, replies and tools' output to the collector, those of private channels too?"
                }
                className="justify-end"
              >
                <Submit size="small">{content ? "Leave them out" : "Include them"}</Submit>
              </ButtonsForm>
            )}
          </li>
        </ul>
      </Card>
    </Section>
  );
}
