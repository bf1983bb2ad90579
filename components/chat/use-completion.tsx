import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useId, useRef, useState } from "react";
import { sendOnEnter } from "../form/message-box.tsx";
import { complete } from "./completion.ts";

/** Returns the list of completions to show above a text box, and the props that let the box control the list. */
export function useCompletion(commands: Parameters<typeof complete>[1]): {
  list: ReactNode;
  inputProps: ComponentProps<"textarea">;
} {
  const id = useId();
  // The text box is uncontrolled, so that text typed before hydration is not lost.
  const box = useRef<HTMLTextAreaElement>(null);
  const [text, trackText] = useState("");
  function setText(next: string): void {
    if (box.current) box.current.value = next;
    trackText(next);
  }
  useEffect(() => {
    const form = box.current?.form;
    const clear = (): void => trackText("");
    form?.addEventListener("reset", clear);
    return () => form?.removeEventListener("reset", clear);
  }, []);
  const [moved, setMoved] = useState({ text: "", index: -1, dismissed: false });
  // Plain text may be the start of a request, so Enter accepts a completion only after a `/` or an arrow key.
  const { index, dismissed } = moved.text === text ? moved : { index: text.startsWith("/") ? 0 : -1, dismissed: false };
  const options = dismissed ? [] : complete(text, commands);

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    const { key, shiftKey } = event;
    // During IME composition, these keys select a candidate character.
    if (event.nativeEvent.isComposing) return;
    const accepted =
      key === "Tab" && !shiftKey ? options[Math.max(0, index)] : key === "Enter" ? options[index] : undefined;
    if (accepted) setText(accepted.text);
    else if (options.length === 0) return sendOnEnter(event);
    else if (key === "ArrowDown") setMoved({ text, dismissed, index: (index + 1) % options.length });
    else if (key === "ArrowUp") setMoved({ text, dismissed, index: (index <= 0 ? options.length : index) - 1 });
    else if (key === "Escape") setMoved({ text, index, dismissed: true });
    else return sendOnEnter(event);
    event.preventDefault();
  }

  const list = options.length > 0 && (
    <div
      id={id}
      role="listbox"
      aria-label="Commands"
      className="absolute inset-x-0 bottom-full mb-2 max-h-[min(17.5rem,40dvh)] overflow-y-auto rounded-xl border bg-surface p-1 shadow-float"
    >
      {options.map((option, position) => (
        <div
          key={option.name}
          id={`${id}-${position}`}
          role="option"
          tabIndex={-1}
          aria-selected={position === index}
          onMouseDown={(event) => {
            event.preventDefault();
            setText(option.text);
          }}
          className="flex h-8 cursor-pointer items-center gap-3 rounded-lg px-2.5 hover:bg-ink/4 aria-selected:bg-ink/6"
        >
          <span className="shrink-0 font-mono text-xs sm:min-w-36">{option.name}</span>
          <span className="truncate text-muted">{option.summary}</span>
        </div>
      ))}
    </div>
  );
  const active = options[index] && `${id}-${index}`;
  useEffect(() => void document.getElementById(active ?? "")?.scrollIntoView({ block: "nearest" }), [active]);
  return {
    list,
    inputProps: {
      ref: box,
      onKeyDown,
      onInput: (event) => trackText(event.currentTarget.value),
      "aria-autocomplete": "list",
      "aria-controls": list ? id : undefined,
      "aria-activedescendant": active,
    },
  };
}
