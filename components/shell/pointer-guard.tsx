"use client";

import { type ReactNode, useEffect } from "react";

/** Longer than a double click, and than it takes to notice that the page has changed. */
const HOLD_MS = 800;
const ACTION = "form button[type=submit]";

let pointer: { x: number; y: number } | undefined;
/** The button that was last under the pointer. The label is tracked too, because Pause turns into Resume in place. */
let aimed: { button?: Element; label?: string | null } = {};
let hovered: Element | undefined;

/** Returns the button that the user moved the pointer onto and has not left, even if it has since been removed. */
export const hoveredButton = (): Element | undefined => hovered;

function actionUnderPointer(): typeof aimed {
  const button = (pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest(ACTION)) ?? undefined;
  return { button, label: button?.ariaLabel ?? button?.textContent };
}

function onPointer({ clientX: x, clientY: y }: PointerEvent): void {
  if (pointer?.x === x && pointer.y === y) return;
  pointer = { x, y };
  aimed = actionUnderPointer();
  hovered = aimed.button;
}

function onScroll(): void {
  aimed = actionUnderPointer();
}

function onPageChange(): void {
  const { button, label } = actionUnderPointer();
  if (button && !button.ariaDisabled && (button !== aimed.button || label !== aimed.label)) {
    button.ariaDisabled = "true";
    setTimeout(() => button.removeAttribute("aria-disabled"), HOLD_MS);
  }
  aimed = { button, label };
}

function onClick(event: MouseEvent): void {
  const button = event.target instanceof Element && event.target.closest(ACTION);
  // `detail` counts the clicks, and is 0 for the keyboard.
  if (button && event.detail > (button.ariaDisabled ? 0 : 1)) event.preventDefault();
}

/** Ignores the second click of a double click, and clicks on a button that has only just appeared under the pointer. */
export function PointerGuard(): ReactNode {
  useEffect(() => {
    const mounted = new AbortController();
    const options = { capture: true, signal: mounted.signal };
    addEventListener("pointermove", onPointer, options);
    addEventListener("pointerdown", onPointer, options);
    addEventListener("scroll", onScroll, options);
    addEventListener("click", onClick, options);
    const observer = new MutationObserver(onPageChange);
    observer.observe(document.body, {
      subtree: true,
      childList: true,
      characterData: true,
      attributeFilter: ["aria-label", "open"],
    });
    return () => {
      mounted.abort();
      observer.disconnect();
    };
  }, []);
  return null;
}
