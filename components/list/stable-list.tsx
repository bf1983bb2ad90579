import { Children, isValidElement, type ReactNode } from "react";
import { type ListOptions, StableRows } from "./stable-rows.tsx";

/**
 * A list whose rows do not move. A removed row stays in place, and its `RowActions` show what happened to it. Each
 * child needs a key. Give the list a new `key` for a different search or page.
 */
export function StableList({ children, ...options }: ListOptions & { children: ReactNode }): ReactNode {
  // The keys are read here because a server-rendered child loses its key on the way to the browser.
  const rows: { key: string; node: ReactNode }[] = [];
  Children.forEach(children, (node) => isValidElement(node) && rows.push({ key: String(node.key), node }));
  return <StableRows rows={rows} {...options} />;
}
