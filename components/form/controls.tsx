"use client";

import { type ComponentProps, type ReactNode, useId } from "react";
import { headline } from "#core/text.ts";
import { Input, Select, Textarea } from "../ui/input.tsx";
import { useForm } from "./form.tsx";
import { BASE_PREFIX } from "./state.ts";
import { useEdit } from "./use-edit.ts";

export interface ControlProps {
  name: string;
  label: string;
  /** For a control that a column heading or a placeholder already explains. */
  hideLabel?: boolean;
  stored?: string;
  hint?: ReactNode;
  className?: string;
}

interface Wiring {
  id: string;
  name: string;
  defaultValue: string;
  "aria-invalid": true | undefined;
  "aria-describedby": string;
}

/** A control with its label, and its fault or else its hint. After a fault it holds what was typed. */
export function Control<Props extends ControlProps>(
  props: Props & { children(wiring: Wiring & Omit<Props, keyof ControlProps | "children">): ReactNode },
): ReactNode {
  const { name, label, hideLabel, stored = "", hint, className = "", children, ...rest } = props;
  const { fields, typed } = useForm().state;
  const id = useId();
  const fault = fields?.[name];
  const { base, isEdited, onInput } = useEdit(id, stored);
  const conflict =
    base !== stored && `${stored ? `Changed to "${headline(stored, 200)}"` : "Unset"} since you began to edit.`;
  const wiring: Wiring = {
    id,
    name,
    defaultValue: typed?.[name] ?? base,
    "aria-invalid": fault ? true : undefined,
    "aria-describedby": `${id}-note`,
  };
  return (
    <div onInput={onInput} className={`grid min-w-0 content-start gap-1.5 ${className}`}>
      <label htmlFor={id} className={hideLabel ? "sr-only" : "font-medium"}>
        {label}
      </label>
      {children({ ...rest, ...wiring } as Parameters<typeof children>[0])}
      <div
        id={`${id}-note`}
        className={`wrap-anywhere text-xs empty:hidden ${fault ? "text-bad" : conflict ? "text-warn" : "text-muted"}`}
      >
        {fault ?? (conflict || hint)}
      </div>
      {isEdited && <input type="hidden" name={BASE_PREFIX + name} value={JSON.stringify(base)} />}
    </div>
  );
}

// None takes a `maxLength`, with which a browser cuts what is pasted and says nothing.
type Shared = "placeholder" | "required";

export function TextControl(
  props: ControlProps & Pick<ComponentProps<"input">, Shared | "list" | "inputMode">,
): ReactNode {
  return (
    <Control {...props}>
      {(wiring) => <Input {...wiring} autoComplete="off" autoCapitalize="off" spellCheck={false} />}
    </Control>
  );
}

export function AreaControl(props: ControlProps & Pick<ComponentProps<"textarea">, Shared>): ReactNode {
  return <Control {...props}>{(wiring) => <Textarea {...wiring} dir="auto" />}</Control>;
}

interface SelectProps extends ControlProps {
  /** Words, or labels by their values. */
  options: readonly string[] | Record<string, string>;
  /** The label of the choice of nothing. */
  blank?: string;
}

export function SelectControl({ options, blank, ...props }: SelectProps): ReactNode {
  const labels = new Map<string, string>(
    Array.isArray(options) ? options.map((word) => [word, word]) : Object.entries(options),
  );
  return (
    <Control {...props}>
      {(wiring) => (
        // React sets a select's default only once. A stored value that is no longer offered stays, or saving would drop it.
        <Select key={wiring.defaultValue} {...wiring}>
          {blank && <option value="">{blank}</option>}
          {[...new Set([...labels.keys(), wiring.defaultValue])].filter(Boolean).map((value) => (
            <option key={value} value={value}>
              {labels.get(value) ?? value}
            </option>
          ))}
        </Select>
      )}
    </Control>
  );
}

/** One of several boxes that share a name. */
export function Checkbox({ name, value, stored }: { name: string; value: string; stored: boolean }): ReactNode {
  const { typed } = useForm().state;
  const checked = typed ? (typed[name] ?? "").split("\n").includes(value) : stored;
  return <input key={String(checked)} type="checkbox" name={name} value={value} defaultChecked={checked} />;
}
