"use client";

import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { BARE_SELECT } from "../ui/input.tsx";
import { useForm } from "./form.tsx";

/** A select that submits its form on change. It follows `chosen` without remounting, so it keeps keyboard focus. */
export function AutoSelect({
  chosen,
  className = "",
  ...props
}: ComponentProps<"select"> & { chosen: string }): ReactNode {
  const select = useRef<HTMLSelectElement>(null);
  const { state } = useForm();
  useEffect(() => {
    // Revert a rejected choice, and make an accepted one the default so that it survives the form's reset.
    for (const option of select.current?.options ?? []) option.defaultSelected = option.value === chosen;
    if (select.current) select.current.value = chosen;
  }, [chosen, state]);
  return (
    <select
      ref={select}
      defaultValue={chosen}
      onChange={(event) => event.target.form?.requestSubmit()}
      className={`${BARE_SELECT} ${className}`}
      {...props}
    />
  );
}
