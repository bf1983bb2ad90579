export type SearchParams = Promise<Record<string, string | string[] | undefined>>;
export type Query = Record<string, string | undefined>;

/** Returns the first value of each query parameter, trimmed, and omits the empty ones. */
export async function readQuery(params: SearchParams): Promise<Query> {
  const entries = Object.entries(await params).map(([name, value]) => [name, [value].flat()[0]?.trim()]);
  return Object.fromEntries(entries.filter(([, value]) => value));
}

export function buildUrl(path: string, query: Record<string, string | number | undefined>): string {
  const search = new URLSearchParams(
    Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : [])),
  );
  return search.size > 0 ? `${path}?${search}` : path;
}

export function stepUrl(run: string, seq: number): string {
  return `/runs/${run}?step=${seq}#step-${seq}`;
}

/** Parses a sequence number from a query parameter. Returns undefined if it is not valid. */
export const parseSeq = (text = ""): number | undefined => (/^[1-9]\d{0,8}$/.test(text) ? Number(text) : undefined);
