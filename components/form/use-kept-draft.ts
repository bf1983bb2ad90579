import { usePathname } from "next/navigation";
import { useEffect } from "react";

/** Keeps what was typed into a page's message box until it is sent, so that leaving and coming back loses nothing. */
export function useKeptDraft(boxId: string, error: string | undefined): void {
  const key = `draft:${usePathname()}`;
  useEffect(() => {
    const box = document.getElementById(boxId) as HTMLTextAreaElement;
    const { form } = box;
    box.value ||= sessionStorage.getItem(key) ?? "";
    const keep = (): void => sessionStorage.setItem(key, box.value);
    // A form that leads to another page is never reset, so the draft is dropped when it is sent.
    const drop = (): void => sessionStorage.removeItem(key);
    box.addEventListener("input", keep);
    form?.addEventListener("submit", drop);
    return () => {
      box.removeEventListener("input", keep);
      form?.removeEventListener("submit", drop);
    };
  }, [boxId, key]);
  useEffect(() => {
    if (error) sessionStorage.setItem(key, (document.getElementById(boxId) as HTMLTextAreaElement).value);
  }, [boxId, key, error]);
}
