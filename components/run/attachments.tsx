import type { ReactNode } from "react";
import type { AttachmentRef } from "#core/events.ts";

export function Thumbnail({ src, name }: { src: string; name: string }): ReactNode {
  return <img src={src} alt={name} className="size-16 rounded-lg border bg-sunken object-cover" />;
}

export function Attachments({ run, images }: { run: string; images?: AttachmentRef[] }): ReactNode {
  if (!images) return null;
  return (
    <div className="mt-2 flex flex-wrap gap-2">
      {images.map(({ id, name }) => (
        <a key={id} href={`/api/runs/${run}/attachments/${id}`} target="_blank" rel="noreferrer" className="rounded-lg">
          <Thumbnail src={`/api/runs/${run}/attachments/${id}`} name={name || "Image"} />
        </a>
      ))}
    </div>
  );
}
