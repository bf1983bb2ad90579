import type { ComponentProps, ReactNode } from "react";

const TONES = {
  primary: "border-ink bg-ink text-surface hover:opacity-85",
  plain: "bg-surface hover:bg-sunken",
  danger: "bg-surface text-bad hover:bg-bad/10",
};

export function Button({
  tone = "plain",
  className = "",
  ...props
}: ComponentProps<"button"> & { tone?: keyof typeof TONES }): ReactNode {
  return (
    <button
      type="submit"
      className={`inline-flex h-8 cursor-pointer items-center justify-center gap-1.5 whitespace-nowrap rounded-md border px-3 font-medium disabled:cursor-not-allowed disabled:opacity-50 ${TONES[tone]} ${className}`}
      {...props}
    />
  );
}
