"use client";

import { type ReactNode, useEffect } from "react";
import { scrollToEnd } from "../run/steps/use-page-effects.ts";

/** Goes to the page's end when it is first drawn. Give it the newest turn as its `key`. */
export function ScrollToEnd(): ReactNode {
  useEffect(() => {
    // After the router has put the page at its top.
    const frame = requestAnimationFrame(scrollToEnd);
    return () => cancelAnimationFrame(frame);
  }, []);
  return null;
}
