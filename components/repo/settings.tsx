import type { ReactNode } from "react";
import { saveRepo } from "#app/(dashboard)/repos/actions.ts";
import type { ResultOf } from "#server/runtime.ts";
import { AreaControl, TextControl } from "../form/controls.tsx";
import { ActionForm, Submit } from "../form/form.tsx";
import { Outcome } from "../form/outcome.tsx";
import { Card } from "../ui/card.tsx";
import { Notice } from "../ui/notice.tsx";
import { Section } from "../ui/section.tsx";

const FIELDS = [
  ["image", TextControl, "Image", "debian:bookworm", "Any OCI image."],
  ["packages", TextControl, "Packages", "jq libvips-dev", "Installed with apt."],
  ["tools", AreaControl, "Tools", "node 22", "A name and a version on each line."],
  ["env", AreaControl, "Variables", "NAME=value", "One on each line. The model can read them, so give no secrets."],
  ["setup", AreaControl, "Setup", "npm ci", "Installs the dependencies. Write false to install none."],
  ["checks", AreaControl, "Checks", "npm test", "One command on each line."],
  [
    "services",
    AreaControl,
    "Services",
    "web:3000 = npm run dev",
    "One on each line, started in this order. The port is optional.",
  ],
] as const;

export function RepoSettings({ name, source, settings, mayEdit }: ResultOf<"repos.show">): ReactNode {
  return (
    <Section title="Settings" about={mayEdit && "These win over the repo's .switchboard.yaml. Most repos need none."}>
      {mayEdit ? (
        <Card className="p-4">
          <ActionForm
            action={saveRepo}
            label="Repo settings"
            values={{ repo: name }}
            className="grid gap-4 sm:grid-cols-2"
          >
            {FIELDS.map(([field, Control, label, placeholder, hint]) => (
              <Control
                key={field}
                name={field}
                label={label}
                stored={settings[field]}
                placeholder={placeholder}
                hint={hint}
              />
            ))}
            <div className="flex flex-wrap items-center gap-2 sm:col-span-2">
              <Submit tone="primary">Save</Submit>
              <Outcome marked />
            </div>
          </ActionForm>
        </Card>
      ) : (
        <Notice>
          {source === "config"
            ? "This repo is in config.yaml. Change its settings there, or in .switchboard.yaml on its default branch."
            : "Changing these here needs the repos:write grant and write access. The repo's .switchboard.yaml takes the same settings."}
        </Notice>
      )}
    </Section>
  );
}
