"use client";

import { Check, Copy } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "./button.tsx";

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }): ReactNode {
  const [copied, setCopied] = useState(false);
  async function copy(): Promise<void> {
    // The clipboard API is not available to pages served over plain HTTP.
    if (!navigator.clipboard) return void prompt(label, text);
    await navigator.clipboard.writeText(text);
    setCopied(true);
    setTimeout(setCopied, 1500, false);
  }
  return (
    <Button
      type="button"
      tone="quiet"
      size="icon"
      aria-label={label}
      title={label}
      onClick={copy}
      className="noscript:hidden"
    >
      {copied ? <Check className="text-good" /> : <Copy />}
    </Button>
  );
}
