"use client";

import { type ReactNode, useEffect } from "react";
import { scheduleRefresh } from "../shell/schedule-refresh.ts";

const INTERVAL_MS = 2500;

/** Refreshes the page for as long as it is shown. A build is not a run, so no event announces its progress. */
export function KeepRefreshing(): ReactNode {
  useEffect(() => {
    const timer = setInterval(scheduleRefresh, INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  return null;
}
