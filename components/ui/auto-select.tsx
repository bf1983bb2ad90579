"use client";

import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";
import { BARE_SELECT } from "./input.tsx";

/** A bare select that sends its form when it changes. It follows `chosen` in place, so the keyboard's focus stays. */
export function AutoSelect({
  chosen,
  className = "",
  ...props
}: ComponentProps<"select"> & { chosen: string }): ReactNode {
  const select = useRef<HTMLSelectElement>(null);
  useEffect(() => {
    // React resets a form after its action, to each option's default.
    for (const option of select.current?.options ?? []) option.defaultSelected = option.value === chosen;
    if (select.current) select.current.value = chosen;
  }, [chosen]);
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
