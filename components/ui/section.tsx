import type { ReactNode } from "react";

interface SectionProps {
  /** The anchor for links to this section. */
  id?: string;
  title: string;
  about?: ReactNode;
  /** Buttons or links beside the title. */
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ id, title, about, actions, children }: SectionProps): ReactNode {
  return (
    <section id={id} aria-label={title} className="mb-9 min-w-0 last:mb-0">
      <div className="mb-3 flex flex-wrap items-end justify-between gap-x-4 gap-y-2">
        <div className="min-w-0">
          <h2 className="font-semibold text-base">{title}</h2>
          {about && <p className="mt-0.5 max-w-2xl text-muted">{about}</p>}
        </div>
        {actions}
      </div>
      {children}
    </section>
  );
}

/** Links to the sections of a long page. `sections` maps each one's id to its title. */
export function SectionLinks({ sections }: { sections: Record<string, string> }): ReactNode {
  return (
    <nav aria-label="On this page" className="-mt-2 mb-7 flex gap-1.5 max-sm:overflow-x-auto sm:flex-wrap">
      {Object.entries(sections).map(([id, title]) => (
        <a
          key={id}
          href={`#${id}`}
          className="inline-flex h-6 shrink-0 items-center justify-center rounded-full border px-2.5 text-muted text-xs hover:text-ink"
        >
          {title}
        </a>
      ))}
    </nav>
  );
}
