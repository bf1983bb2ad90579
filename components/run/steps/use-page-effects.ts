import { type RefObject, useEffect } from "react";

const NEAR_END_PX = 120;

/** Keeps the page at its end as it grows, unless the reader has scrolled away from there. */
export function useStickToEnd(enabled: boolean): void {
  useEffect(() => {
    if (!enabled) return;
    const page = document.documentElement;
    let height = page.scrollHeight;
    const observer = new ResizeObserver(() => {
      const wasAtEnd = scrollY + innerHeight >= height - NEAR_END_PX;
      if (wasAtEnd && page.scrollHeight > height) scrollTo({ top: page.scrollHeight });
      height = page.scrollHeight;
    });
    observer.observe(document.body);
    return () => observer.disconnect();
  }, [enabled]);
}

const MAX_MARKS = 2000;

/** Marks the text that was searched for, without changing the page's elements. */
export function useMarks(element: RefObject<HTMLElement | null>, text: string | undefined): void {
  useEffect(() => {
    if (!text || !element.current || !CSS.highlights) return;
    const pattern = new RegExp(text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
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
