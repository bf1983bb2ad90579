import type { ReactNode } from "react";
import { EFFORTS, MODES } from "#core/constants.ts";
import { AreaControl, SelectControl, TextControl } from "../form/controls.tsx";
import { Code } from "../ui/code.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";
import { HarnessControl } from "./harness-control.tsx";
import { Effective, fieldOf, type ScopeProps, SettingsForm, type SettingsView } from "./settings-form.tsx";

const COLUMNS = "grid gap-x-4 gap-y-2 px-4 md:grid-cols-[minmax(0,1fr)_14.5rem_minmax(0,1fr)_7rem]";

const ABOUT = {
  user: "Your settings override a channel's. One that you inherit may have another value in a channel.",
  channel: "These override the deployment's settings. A person's own settings override these.",
  defaults: "What a run gets when neither its requester nor its channel says otherwise.",
};

function propsOf(
  view: SettingsView,
  name: string,
  otherwise?: string,
): { name: string; stored: string; hint: ReactNode } {
  const { stored, effective } = fieldOf(view, name);
  return { name, stored, hint: <Effective found={effective} otherwise={otherwise} /> };
}

function AgentRow({ view, name, summary }: { view: SettingsView; name: string; summary: string }): ReactNode {
  /** Returns the props of an agent's field, without the hint if it only repeats the value for all agents. */
  function agentFieldProps(key: string, shared: string): ReturnType<typeof propsOf> {
    const props = propsOf(view, `${key}.${name}`);
    const [forAgent, all] = [props.name, shared].map((field) => JSON.stringify(fieldOf(view, field).effective));
    return forAgent === all ? { ...props, hint: undefined } : props;
  }
  return (
    <div className={`${COLUMNS} py-3`}>
      <div className="min-w-0">
        <h3 className="wrap-anywhere font-medium">{name}</h3>
        <p className="text-muted text-xs">{summary}</p>
      </div>
      <HarnessControl label={`Harness for ${name}`} {...propsOf(view, `harness.${name}`)} />
      <div className="grid grid-cols-[1fr_7rem] gap-2 md:contents">
        <TextControl
          label={`Model for ${name}`}
          hideLabel
          list="models"
          placeholder="inherit model"
          {...agentFieldProps("models", "model")}
        />
        <SelectControl
          label={`Effort for ${name}`}
          hideLabel
          options={EFFORTS}
          blank="inherit"
          {...agentFieldProps("efforts", "effort")}
        />
      </div>
    </div>
  );
}

/** The forms for the settings that exist at user, channel and deployment scope. */
export function ScopeForms({ view, save }: ScopeProps): ReactNode {
  const instructions = fieldOf(view, "instructions");
  const modes = MODES.filter((mode) => mode !== "bypass" || view.mayBypass);
  return (
    <>
      {!view.mayEdit && (
        <Notice title="Read-only" className="mb-6">
          Changing these needs the <Code>config:write</Code> grant, which an admin can give you. Your own settings
          override them.
        </Notice>
      )}
      <datalist id="models">
        {view.models.map((model) => (
          <option key={model} value={model} />
        ))}
      </datalist>

      <Section id="harness" title="Agents" about={ABOUT[view.owner.scope]}>
        <SettingsForm view={view} save={save} label="Agent settings">
          <div
            aria-hidden="true"
            className={`${COLUMNS} h-9 items-center border-b font-medium text-muted text-xs max-md:hidden`}
          >
            <span>Agent</span>
            <span>Harness</span>
            <span>Model</span>
            <span>Effort</span>
          </div>
          <div className="divide-y">
            {view.agents
              .filter(({ hasModel }) => hasModel)
              .map(({ name, summary }) => (
                <AgentRow key={name} {...{ view, name, summary }} />
              ))}
          </div>
        </SettingsForm>
      </Section>

      <Section
        id="requests"
        title="Every request"
        about="A request can override these with a word such as effort:high."
      >
        <SettingsForm view={view} save={save} label="Request settings">
          <div className="grid gap-4 p-4 sm:grid-cols-6 sm:*:col-span-2">
            <TextControl
              label="Model"
              list="models"
              placeholder="inherit"
              {...propsOf(view, "model", "The first provider with a key decides")}
            />
            <SelectControl
              label="Effort"
              options={EFFORTS}
              blank="inherit"
              {...propsOf(view, "effort", "medium, where the model reasons")}
            />
            <SelectControl
              label="Mode"
              options={modes}
              blank="inherit"
              {...propsOf(view, "mode", "default: the gate asks when a rule says so")}
            />
            <SelectControl
              label="Default agent"
              options={view.agents.map(({ name }) => name)}
              blank="inherit"
              {...propsOf(view, "agent", "coding with a repo, general without")}
            />
            <SelectControl
              label="Default repo"
              options={view.repos}
              blank="inherit"
              {...propsOf(view, "repo", "None")}
            />
            <AreaControl
              label="Instructions"
              name="instructions"
              className="col-span-full!"
              stored={instructions.stored}
              placeholder={String(instructions.inherited?.value ?? "")}
              hint={`Added to the prompt of each run, in up to 2,000 characters.${instructions.inherited ? " Left empty, those in config.yaml apply." : ""}`}
            />
          </div>
        </SettingsForm>
      </Section>
    </>
  );
}
