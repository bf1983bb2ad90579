"use client";

import { type ReactNode, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { describeTiming } from "#app/(dashboard)/schedules/actions.ts";
import { TextControl } from "../form/controls.tsx";
import { useForm } from "../form/form.tsx";
import { Button } from "../ui/button.tsx";

const USUAL = "0 9 * * 1-5";
const COMMON = {
  "0 * * * *": "Hourly",
  "0 3 * * *": "Nightly",
  [USUAL]: "Weekday mornings",
  "0 9 * * 1": "Mondays",
  "0 9 1 * *": "Monthly",
};
const TYPING_MS = 300;

const subscribeToNothing = () => () => {};
const browserTimeZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** The fields that say when a schedule runs, with common choices and the next three times. */
export function Timing(): ReactNode {
  const timezone = useSyncExternalStore(subscribeToNothing, browserTimeZone, () => "");
  const { round } = useForm();
  const fields = useRef<HTMLFieldSetElement>(null);
  const box = (name: string): HTMLInputElement => fields.current?.elements.namedItem(name) as HTMLInputElement;
  const [edits, countEdit] = useState(0);
  const [about, setAbout] = useState<string>();

  // The boxes are uncontrolled, so the dependencies only say when they may have changed.
  useEffect(() => {
    let isCurrent = true;
    const timer = setTimeout(async () => {
      const sentence = await describeTiming(box("cron").value, box("timezone").value).catch(() => undefined);
      if (isCurrent) setAbout(sentence);
    }, TYPING_MS);
    return () => {
      isCurrent = false;
      clearTimeout(timer);
    };
  }, [edits, round, timezone]);

  function choose(cron: string): void {
    box("cron").value = cron;
    box("cron").dispatchEvent(new Event("input", { bubbles: true }));
  }

  return (
    <fieldset
      ref={fields}
      onInput={() => countEdit(edits + 1)}
      className="col-span-full grid min-w-0 gap-x-4 gap-y-2 sm:grid-cols-2"
    >
      <TextControl
        name="cron"
        label="When"
        required
        stored={USUAL}
        hint="Five cron fields, or @daily"
        className="*:[input]:font-mono"
      />
      <TextControl name="timezone" label="Time zone" stored={timezone} placeholder="UTC" />
      <div className="col-span-full flex flex-wrap gap-1.5 noscript:hidden">
        {Object.entries(COMMON).map(([cron, label]) => (
          <Button key={cron} type="button" size="small" onClick={() => choose(cron)}>
            {label}
          </Button>
        ))}
      </div>
      <p aria-live="polite" className="col-span-full min-h-5 text-muted text-xs/5 max-sm:min-h-15">
        {about}
      </p>
    </fieldset>
  );
}
