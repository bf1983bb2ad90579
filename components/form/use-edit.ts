import { useEffect, useRef, useState } from "react";
import { useForm } from "./form.tsx";

/**
 * Tracks a field's stored value until the user edits the field. From then until the form is saved, `base` keeps the
 * value that the edit started from, even if the page re-renders.
 */
export function useEdit(id: string, stored: string): { base: string; isEdited: boolean; onInput(): void } {
  const { round } = useForm();
  const [edit, setEdit] = useState<{ round: string; base: string }>();
  const isEdited = edit?.round === round;
  const base = isEdited ? edit.base : stored;

  // A text box that React has filled ignores a new default, and its old text would then be saved as an edit.
  const shown = useRef(base);
  useEffect(() => {
    const box = document.getElementById(id);
    const isBox = box instanceof HTMLInputElement || box instanceof HTMLTextAreaElement;
    if (isBox && base !== shown.current && box.value === shown.current) box.value = base;
    shown.current = base;
  }, [id, base]);

  return { base, isEdited, onInput: () => setEdit({ round, base }) };
}
