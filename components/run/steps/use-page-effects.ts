import { type RefObject, useEffect, useLayoutEffect, useRef } from "react";
import { searchWords } from "#core/search-words.ts";
import { hoveredButton } from "../../shell/pointer-guard.tsx";

const NEAR_END_PX = 120;

export function isNearEnd(height = document.documentElement.scrollHeight): boolean {
  return scrollY + innerHeight >= height - NEAR_END_PX;
}

/** Keeps the page scrolled to the end when the content changes, unless the user has scrolled up. */
export function useStickToEnd(content: unknown): void {
  const height = useRef(Number.POSITIVE_INFINITY);
  useEffect(() => {
    const observer = new ResizeObserver(() => {
      height.current = document.documentElement.scrollHeight;
    });
    observer.observe(document.body);
    return () => observer.disconnect();
  }, []);
  // The scroll position at which auto-scrolling paused because the pointer was on a step's button.
  const pausedAt = useRef<number>(undefined);
  useLayoutEffect(() => {
    if (!content || !(isNearEnd(height.current) || pausedAt.current === scrollY)) return;
    const isAiming = hoveredButton()?.closest("article");
    pausedAt.current = isAiming ? scrollY : undefined;
    if (!isAiming) scrollToEnd();
  }, [content]);
}

export function scrollToEnd(): void {
  scrollTo({ top: document.documentElement.scrollHeight });
}

/** Scrolls to the step that the address names, or to the top of the list if that event has no row. */
export function useScrollToStep(list: RefObject<HTMLElement | null>, seq: number | undefined): void {
  useEffect(() => {
    if (seq) (document.getElementById(`step-${seq}`) ?? list.current)?.scrollIntoView();
  }, [list, seq]);
}

const MAX_MARKS = 2000;

/** Highlights the search text without changing the DOM. */
export function useSearchHighlights(element: RefObject<HTMLElement | null>, text: string | undefined): void {
  useEffect(() => {
    if (!text || !element.current || !CSS.highlights) return;
    const pattern = new RegExp(
      searchWords(text)
        .map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"))
        .join("|"),
      "gi",
    );
    const marks = new Highlight();
    const walker = document.createTreeWalker(element.current, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node && marks.size < MAX_MARKS; node = walker.nextNode()) {
      for (const { index, 0: found } of node.textContent?.matchAll(pattern) ?? [])
        marks.add(
          new StaticRange({
            startContainer: node,
            startOffset: index,
            endContainer: node,
            endOffset: index + found.length,
          }),
        );
    }
    CSS.highlights.set("search", marks);
    return () => void CSS.highlights.delete("search");
  }, [element, text]);
}
