"use client";

import { type ReactNode, useEffect } from "react";
import { scrollToEnd } from "../run/steps/use-page-effects.ts";

/** Scrolls to the end of the page on mount. Use the newest turn's id as the `key`. */
export function ScrollToEnd(): ReactNode {
  useEffect(() => {
    // Wait one frame, because the router first scrolls the page to the top.
    const frame = requestAnimationFrame(scrollToEnd);
    return () => cancelAnimationFrame(frame);
  }, []);
  return null;
}
