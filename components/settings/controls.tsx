"use client";

import { type ReactNode, useId } from "react";
import { HARNESSES } from "#core/words.ts";
import { Input, Select, Textarea } from "../ui/input.tsx";
import { useLastState } from "./action-form.tsx";

interface ControlProps {
  name: string;
  label: string;
  /** For a control that a column heading already explains. */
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
function Control(props: ControlProps & { children(wiring: Wiring): ReactNode }): ReactNode {
  const { name, label, hideLabel, stored = "", hint, className = "", children } = props;
  const { fields, typed } = useLastState();
  const id = useId();
  const fault = fields?.[name];
  const defaultValue = typed?.[name] ?? stored;
  return (
    <div className={`grid min-w-0 content-start gap-1.5 ${className}`}>
      <label htmlFor={id} className={hideLabel ? "sr-only" : "font-medium"}>
        {label}
      </label>
      {children({ id, name, defaultValue, "aria-invalid": fault ? true : undefined, "aria-describedby": `${id}-note` })}
      <div id={`${id}-note`} className={`wrap-anywhere text-xs empty:hidden ${fault ? "text-bad" : "text-muted"}`}>
        {fault ?? hint}
      </div>
    </div>
  );
}

interface TextProps extends ControlProps {
  placeholder?: string;
  list?: string;
  inputMode?: "numeric";
}

export function TextControl({ placeholder, list, inputMode, ...props }: TextProps): ReactNode {
  return (
    <Control {...props}>
      {(wiring) => (
        <Input
          {...{ ...wiring, placeholder, list, inputMode }}
          autoComplete="off"
          autoCapitalize="off"
          spellCheck={false}
        />
      )}
    </Control>
  );
}

export function AreaControl({ placeholder, ...props }: ControlProps & { placeholder?: string }): ReactNode {
  return <Control {...props}>{(wiring) => <Textarea {...wiring} rows={4} placeholder={placeholder} />}</Control>;
}

export function SelectControl({
  options,
  blank,
  ...props
}: ControlProps & { options: readonly string[]; blank?: string }): ReactNode {
  return (
    <Control {...props}>
      {(wiring) => (
        // React sets a select's default only once. A stored value that is no longer offered stays, or saving would drop it.
        <Select key={wiring.defaultValue} {...wiring}>
          {blank && <option value="">{blank}</option>}
          {[...new Set([...options, wiring.defaultValue])].filter(Boolean).map((option) => (
            <option key={option}>{option}</option>
          ))}
        </Select>
      )}
    </Control>
  );
}

export function HarnessControl(props: ControlProps): ReactNode {
  return (
    <Control {...props} hideLabel>
      {({ defaultValue, name, ...wiring }) => (
        <div
          key={defaultValue}
          role="radiogroup"
          aria-label={props.label}
          {...wiring}
          className="flex h-8 rounded-md border bg-sunken p-0.5"
        >
          {["", ...HARNESSES].map((value) => (
            <label
              key={value}
              className="relative grid grow place-items-center rounded px-2.5 font-medium text-muted outline-live has-checked:bg-surface has-checked:text-ink has-checked:shadow-card has-checked:ring-1 has-checked:ring-edge has-focus-visible:outline-2"
            >
              <input
                type="radio"
                name={name}
                value={value}
                defaultChecked={value === defaultValue}
                className="absolute inset-0 size-full cursor-pointer opacity-0 disabled:cursor-not-allowed"
              />
              {value || "inherit"}
            </label>
          ))}
        </div>
      )}
    </Control>
  );
}
