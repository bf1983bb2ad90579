import { address } from "../ui/address.ts";

/**
 * The query parameters of /memory. Only the memory named by `edit` gets a form, because fifty forms make the page slow.
 */
export type Place = Partial<Record<"view" | "q" | "before" | "edit", string>>;

export const addressOf = ({ view, q, before, edit }: Place): string => address("/memory", { view, q, before, edit });
