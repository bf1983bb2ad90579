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
  /** Hides the label visually, for a control that a column heading or a placeholder already explains. */
  hideLabel?: boolean;
  stored?: string;
  hint?: ReactNode;
  className?: string;
}

interface InputProps {
  id: string;
  name: string;
  defaultValue: string;
  "aria-invalid": true | undefined;
  "aria-describedby": string;
}

/** A form control with its label, and its error or hint. After an error it keeps what the user typed. */
export function Control<Props extends ControlProps>(
  props: Props & { children(inputProps: InputProps & Omit<Props, keyof ControlProps | "children">): ReactNode },
): ReactNode {
  const { name, label, hideLabel, stored = "", hint, className = "", children, ...rest } = props;
  const { fields, typed } = useForm().state;
  const id = useId();
  const error = fields?.[name];
  const { base, isEdited, onInput } = useEdit(id, stored);
  const conflict =
    base !== stored && `${stored ? `Changed to "${headline(stored, 200)}"` : "Unset"} since you began to edit.`;
  const inputProps: InputProps = {
    id,
    name,
    defaultValue: typed?.[name] ?? base,
    "aria-invalid": error ? true : undefined,
    "aria-describedby": `${id}-note`,
  };
  return (
    <div onInput={onInput} className={`grid min-w-0 content-start gap-1.5 ${className}`}>
      <label htmlFor={id} className={hideLabel ? "sr-only" : "font-medium"}>
        {label}
      </label>
      {children({ ...rest, ...inputProps } as Parameters<typeof children>[0])}
      <div
        id={`${id}-note`}
        className={`wrap-anywhere text-xs empty:hidden ${error ? "text-bad" : conflict ? "text-warn" : "text-muted"}`}
      >
        {error ?? (conflict || hint)}
      </div>
      {isEdited && <input type="hidden" name={BASE_PREFIX + name} value={JSON.stringify(base)} />}
    </div>
  );
}

// No control accepts `maxLength`, because browsers use it to truncate pasted text silently.
type Shared = "placeholder" | "required";

export function TextControl(
  props: ControlProps & Pick<ComponentProps<"input">, Shared | "list" | "inputMode" | "type">,
): ReactNode {
  return (
    <Control {...props}>
      {(inputProps) => <Input {...inputProps} autoComplete="off" autoCapitalize="off" spellCheck={false} />}
    </Control>
  );
}

export function AreaControl(props: ControlProps & Pick<ComponentProps<"textarea">, Shared>): ReactNode {
  return <Control {...props}>{(inputProps) => <Textarea {...inputProps} dir="auto" />}</Control>;
}

interface SelectProps extends ControlProps {
  /** A list of values, or a map from each value to its label. */
  options: readonly string[] | Record<string, string>;
  /** The label of the empty option. */
  blank?: string;
}

export function SelectControl({ options, blank, ...props }: SelectProps): ReactNode {
  const labels = new Map<string, string>(
    Array.isArray(options) ? options.map((option) => [option, option]) : Object.entries(options),
  );
  return (
    <Control {...props}>
      {(inputProps) => (
        // React sets a select's default only once, hence the key. A stored value that is no longer offered stays in the
        // list, or saving would drop it.
        <Select key={inputProps.defaultValue} {...inputProps}>
          {blank && <option value="">{blank}</option>}
          {[...new Set([...labels.keys(), inputProps.defaultValue])].filter(Boolean).map((value) => (
            <option key={value} value={value}>
              {labels.get(value) ?? value}
            </option>
          ))}
        </Select>
      )}
    </Control>
  );
}

/** A checkbox in a group that shares one field name. */
export function Checkbox({ name, value, stored }: { name: string; value: string; stored: boolean }): ReactNode {
  const { typed } = useForm().state;
  const checked = typed ? (typed[name] ?? "").split("\n").includes(value) : stored;
  return <input key={String(checked)} type="checkbox" name={name} value={value} defaultChecked={checked} />;
}
