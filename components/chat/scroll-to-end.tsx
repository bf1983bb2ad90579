"use client";

import { type ReactNode, useEffect } from "react";

/** Goes to the page's end when it is first drawn. Give it the newest turn as its `key`. */
export function ScrollToEnd(): ReactNode {
  useEffect(() => {
    // After the router has put the page at its top.
    const frame = requestAnimationFrame(() => scrollTo({ top: document.documentElement.scrollHeight }));
    return () => cancelAnimationFrame(frame);
  }, []);
  return null;
}
