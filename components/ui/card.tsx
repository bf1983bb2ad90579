import type { ComponentProps, ReactNode } from "react";

export function Card({ className = "", ...props }: ComponentProps<"div">): ReactNode {
  return <div className={`rounded-lg border bg-surface shadow-card ${className}`} {...props} />;
}
