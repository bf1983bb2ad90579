import type { Api } from "gitea-js";
import type { TokenAccess } from "#features/forges/adapter.ts";
import { forgeFetch } from "#features/forges/requests.ts";

export type GiteaApi = Api<unknown>;

/** Gitea's API for one repo. It throws `AppError`s. */
export interface Gitea {
  api: GiteaApi;
  /** The repo's owner and name, to spread into each call. */
  at: [owner: string, repo: string];
}

/** The most that Gitea returns at once, unless its admin has changed that. */
const LIMIT = 50;

export async function giteaApi(access: TokenAccess, signal?: AbortSignal): Promise<GiteaApi> {
  const client = await import("gitea-js");
  return client.giteaApi(access.url, { token: access.token, customFetch: forgeFetch(access, signal) });
}

type Page<Item> = { data: Item[] | null; headers: Headers };

/** Reads every page. Some of Gitea's lists count only the page in their total, so they pass `hasTotal: false`. */
export async function readAll<Item extends { id?: number }>(
  read: (query: { page: number; limit: number }) => Promise<Page<Item>>,
  { hasTotal = true } = {},
): Promise<Item[]> {
  const items = new Map<number | undefined, Item>();
  for (let page = 1; ; page++) {
    const { data, headers } = await read({ page, limit: LIMIT });
    const before = items.size;
    for (const item of data ?? []) items.set(item.id, item);
    const total = hasTotal ? Number(headers.get("x-total-count") ?? Number.NaN) : Number.NaN;
    if (items.size === before || items.size >= total) return [...items.values()];
  }
}
