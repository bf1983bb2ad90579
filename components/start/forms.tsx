"use client";

import { type ReactNode, useState } from "react";
import { addFirstRepo, connectProvider } from "#app/(dashboard)/start/actions.ts";
import type { ProviderStatus } from "#engine/models/status.ts";
import { SelectControl, TextControl } from "../form/controls.tsx";
import { FieldForm } from "../form/field-form.tsx";

export function ModelForm({ providers }: { providers: ProviderStatus[] }): ReactNode {
  const keyed = providers.filter(({ keyVariable }) => keyVariable);
  // A provider that the config file adds is the one that this team means to use.
  const first = keyed.find(({ builtin }) => !builtin) ?? keyed[0];
  const [name, setName] = useState(first?.name);
  const chosen = keyed.find((provider) => provider.name === name);
  return (
    <FieldForm action={connectProvider} button="Test and save">
      <div
        className="grid gap-3 sm:grid-cols-[10rem_1fr]"
        onChange={({ target }) => target instanceof HTMLSelectElement && setName(target.value)}
      >
        <SelectControl
          name="provider"
          label="Provider"
          stored={first?.name}
          options={keyed.map((provider) => provider.name)}
        />
        <TextControl
          name="key"
          label="API key"
          type="password"
          required
          hint={`It is saved in .env.local on the server, as ${chosen?.keyVariable}.`}
        />
        <TextControl
          name="model"
          label="Model"
          placeholder={chosen?.defaultModel ?? ""}
          hint="The test makes one small paid call."
          className="col-span-full"
        />
      </div>
    </FieldForm>
  );
}

export function RepoForm({ takesToken }: { takesToken: boolean }): ReactNode {
  return (
    <FieldForm action={addFirstRepo} button="Add repo">
      <TextControl name="url" label="Address" required placeholder="https://git.example.com/acme/api.git" />
      {takesToken && (
        <TextControl
          name="token"
          label="Access token"
          type="password"
          hint="Needed to push, and to read a private repo. It is saved in .env.local on the server."
        />
      )}
    </FieldForm>
  );
}
