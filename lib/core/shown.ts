// What a run shows people besides its reply: shared files and previews.
import { code, link, type Text } from "./text.ts";

export type StoredFile = { id: string; name: string; mime: string; size: number };

export type SharedFile = { name: string; mime: string; size: number; url: string; caption?: string };

export type Preview = { port: number; url: string };

export interface Shown {
  files: SharedFile[];
  previews: Preview[];
}

export const filePath = (runId: string, fileId: string): string => `/api/runs/${runId}/files/${fileId}`;

export function shownLines({ files = [], previews = [] }: Partial<Shown>): Text[] {
  return [
    ...previews.map(({ port, url }) => [`Preview of port ${port}: `, link(url)]),
    ...files.map(({ name, url }) => ["File ", code(name), ": ", link(url)]),
  ];
}
