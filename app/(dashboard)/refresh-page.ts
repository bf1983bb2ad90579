"use server";

import { refresh } from "next/cache";

/**
 * Re-renders the current page. When `router.refresh` fails, Next navigates to the browser's error page and typed text
 * is lost. A server action can fail without that.
 */
export async function refreshPage(): Promise<void> {
  refresh();
}
