import Link from "next/link";
import type { ComponentProps, ReactNode } from "react";

const TONES = {
  primary: "border-ink bg-ink text-surface shadow-card hover:bg-ink/85",
  plain: "border-edge/80 bg-surface shadow-card hover:bg-sunken",
  danger: "border-edge/80 bg-surface text-bad shadow-card hover:bg-bad/8",
  quiet: "border-transparent text-muted hover:bg-ink/6 hover:text-ink",
};

const SIZES = { normal: "h-8 px-3", small: "h-7 px-2 text-xs", icon: "size-7" };

interface ButtonStyle {
  tone?: keyof typeof TONES;
  size?: keyof typeof SIZES;
  className?: string;
}

/** Returns a button's classes, for an element that must look like a button, such as a download link. */
export function buttonClass({ tone = "plain", size = "normal", className = "" }: ButtonStyle = {}): string {
  return `inline-flex shrink-0 cursor-pointer items-center justify-center gap-1.5 whitespace-nowrap rounded-md border font-medium disabled:cursor-not-allowed disabled:opacity-50 aria-disabled:opacity-50 ${TONES[tone]} ${SIZES[size]} ${className}`;
}

export function Button({ tone, size, className, ...props }: ComponentProps<"button"> & ButtonStyle): ReactNode {
  return <button type="submit" className={buttonClass({ tone, size, className })} {...props} />;
}

export function ButtonLink({ tone, size, className, ...props }: ComponentProps<typeof Link> & ButtonStyle): ReactNode {
  return <Link prefetch={false} className={buttonClass({ tone, size, className })} {...props} />;
}
