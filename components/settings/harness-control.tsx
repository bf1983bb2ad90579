"use client";

import type { ReactNode } from "react";
import { HARNESSES } from "#core/constants.ts";
import { Control, type ControlProps } from "../form/controls.tsx";

export function HarnessControl(props: ControlProps): ReactNode {
  return (
    <Control {...props} hideLabel>
      {({ defaultValue, name, ...wiring }) => (
        <div
          key={defaultValue}
          role="radiogroup"
          aria-label={props.label}
          {...wiring}
          className="flex min-h-8 rounded-md border bg-sunken p-0.5"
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
