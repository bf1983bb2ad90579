import { AppWindow, Paperclip } from "lucide-react";
import type { ReactNode } from "react";
import type { RunEvent } from "#core/events.ts";
import { asFields } from "#core/fields.ts";
import { isImageType } from "#core/images.ts";
import { filePath, type Preview, type SharedFile, type Shown } from "#core/shown.ts";

const ROW = "flex min-w-0 items-center gap-2 px-3 py-2 -outline-offset-2 hover:bg-ink/2";

function formatSize(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1_000_000 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1_000_000).toFixed(1)} MB`;
}

function PreviewLink({ preview: { port, url } }: { preview: Preview }): ReactNode {
  return (
    <a href={url} target="_blank" rel="noreferrer" className={`${ROW} rounded-lg border bg-surface`}>
      <AppWindow className="shrink-0 text-muted" />
      <span className="shrink-0 font-medium">Open the preview</span>
      <span className="truncate text-muted text-xs">port {port}</span>
    </a>
  );
}

/** A link to a file, with the image above it if it is one. */
function FileLink({ file: { name, mime, size, url, caption } }: { file: SharedFile }): ReactNode {
  // The page may be open at another address than the public one.
  const path = url.slice(url.indexOf("/api/runs/"));
  return (
    <a
      href={path}
      target="_blank"
      rel="noreferrer"
      className="block w-fit max-w-full overflow-hidden rounded-lg border bg-surface"
    >
      {isImageType(mime) && (
        <img
          src={path}
          alt={caption ?? name}
          loading="lazy"
          className="h-56 min-w-full border-b bg-sunken object-contain"
        />
      )}
      <span className={`${ROW} flex-wrap gap-y-0`}>
        <Paperclip className="shrink-0 text-muted" />
        <span className="min-w-0 truncate font-mono text-xs">{name}</span>
        <span className="shrink-0 text-muted text-xs">{formatSize(size)}</span>
        {caption && <span className="wrap-anywhere w-0 min-w-full text-muted">{caption}</span>}
      </span>
    </a>
  );
}

export function ShownList({ files, previews }: Shown): ReactNode {
  if (files.length + previews.length === 0) return null;
  return (
    <div className="flex flex-wrap items-start gap-2">
      {previews.map((preview) => (
        <div key={preview.port} className="w-full">
          <PreviewLink preview={preview} />
        </div>
      ))}
      {files.map((file) => (
        <FileLink key={file.url} file={file} />
      ))}
    </div>
  );
}

/** Shows what a tool call shared, or the images that it showed the model. */
export function ShownByCall({
  run,
  input,
  result,
}: {
  run: string;
  input: unknown;
  result: RunEvent<"tool_result">;
}): ReactNode {
  const { files = [], preview } = result.details ?? {};
  if (files.length === 0 && !preview) return null;
  const { caption } = asFields(input);
  const shown = files.map((file) => ({
    ...file,
    url: filePath(run, file.id),
    caption: typeof caption === "string" ? caption : undefined,
  }));
  return (
    <div className="bg-sunken p-3">
      <ShownList files={shown} previews={preview ? [preview] : []} />
    </div>
  );
}
