import { Children, isValidElement, type ReactNode } from "react";
import { type ListOptions, StableRows } from "./stable-rows.tsx";

/**
 * A list whose rows do not move. A row that leaves it stays in place, and its `RowActions` say what became of it.
 * Each child needs a key. Give the list a new `key` for another search or page.
 */
export function StableList({ children, ...options }: ListOptions & { children: ReactNode }): ReactNode {
  // The keys are read here, because a child that the server renders reaches the browser without its own.
  const rows: { key: string; node: ReactNode }[] = [];
  Children.forEach(children, (node) => isValidElement(node) && rows.push({ key: String(node.key), node }));
  return <StableRows rows={rows} {...options} />;
}
