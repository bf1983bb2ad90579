import type { ReactNode } from "react";
import { TextControl } from "../form/controls.tsx";
import { Submit } from "../form/form.tsx";
import { Section } from "../ui/section.tsx";
import { fieldOf, formatSettingValue, type ScopeProps, SettingsForm, type SettingsView } from "./settings-form.tsx";

const HARNESSES = [
  { title: "OpenCode", prefix: "opencode", keys: ["buffer", "keepTokens"] },
  { title: "pi", prefix: "pi", keys: ["reserveTokens", "keepRecentTokens"] },
];

const MEANINGS = ["Kept free in the window.", "Kept of the newest turns."];

function Tokens({
  view,
  name,
  label,
  harness,
  meaning,
}: { view: SettingsView } & Record<"name" | "label" | "harness" | "meaning", string>): ReactNode {
  const { stored, inherited } = fieldOf(view, name);
  const fallback = inherited ? `${formatSettingValue(inherited.value)} from config.yaml` : `${harness}'s own default`;
  return (
    <div className="flex items-start gap-2">
      <TextControl
        {...{ name, label, stored }}
        className="grow"
        inputMode="numeric"
        placeholder={inherited ? formatSettingValue(inherited.value) : "default"}
        hint={`${meaning} ${stored ? `Set here, over ${fallback}.` : `Now ${fallback}.`}`}
      />
      {stored && view.mayEdit && (
        <Submit name="unset" value={name} aria-label={`Reset ${label}`} className="mt-6.5">
          Reset
        </Submit>
      )}
    </div>
  );
}

export function Compaction({ view, save }: ScopeProps): ReactNode {
  return (
    <Section
      id="compaction"
      title="Compaction"
      about="When a harness summarises a long conversation, in tokens. It applies to every new run on that harness, whichever scope put it there."
    >
      <SettingsForm view={view} save={save} label="Compaction settings">
        <div className="grid max-md:divide-y md:grid-cols-2 md:divide-x">
          {HARNESSES.map(({ title, prefix, keys }) => (
            <div key={prefix} className="grid content-start gap-3 p-4">
              <h3 className="font-medium text-muted text-xs">{title}</h3>
              {keys.map((key, index) => (
                <Tokens
                  key={key}
                  view={view}
                  name={`${prefix}.compaction.${key}`}
                  label={key}
                  harness={title}
                  meaning={MEANINGS[index] ?? ""}
                />
              ))}
            </div>
          ))}
        </div>
      </SettingsForm>
    </Section>
  );
}
