import { Search } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Input } from "./input.tsx";

export function SearchInput({
  className = "",
  label,
  ...props
}: ComponentProps<"input"> & { label: string }): ReactNode {
  return (
    <div className={`relative min-w-0 ${className}`}>
      <Search className="pointer-events-none absolute top-1/2 left-2 -translate-y-1/2 text-muted" />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        autoComplete="off"
        className="h-7! w-full pl-7"
        {...props}
      />
    </div>
  );
}
