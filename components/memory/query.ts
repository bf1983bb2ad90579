import { buildUrl } from "../ui/url.ts";

/**
 * The query parameters of /memory. Only the memory named by `edit` gets a form, because fifty forms make the page slow.
 */
export type MemoryQuery = Partial<Record<"view" | "q" | "before" | "edit", string>>;

export const memoryUrl = ({ view, q, before, edit }: MemoryQuery): string =>
  buildUrl("/memory", { view, q, before, edit });
