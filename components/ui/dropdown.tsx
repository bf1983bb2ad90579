"use client";

import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";

/** A `details` whose content floats over the page, so Escape or a click outside closes it. */
export function Dropdown(props: ComponentProps<"details">): ReactNode {
  const element = useRef<HTMLDetailsElement>(null);
  useEffect(() => {
    const details = element.current;
    if (!details) return;
    const listening = new AbortController();
    const closeOnEscape = ({ key }: KeyboardEvent): void => {
      if (key !== "Escape" || !details.open) return;
      details.open = false;
      details.querySelector("summary")?.focus();
    };
    const closeOutside = (event: PointerEvent): void => {
      if (!event.composedPath().includes(details)) details.open = false;
    };
    addEventListener("keydown", closeOnEscape, { signal: listening.signal });
    addEventListener("pointerdown", closeOutside, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return <details ref={element} {...props} />;
}
