/** The largest page size that Slack recommends. A larger page of users can time out. */
const PAGE_SIZE = 200;

/**
 * Fetches every page of a Slack list, and collects the items that `pick` returns. A short or empty page may not be the
 * last.
 */
export async function fetchAllPages<Page extends { response_metadata?: { next_cursor?: string } }, Item>(
  fetchPage: (paging: { cursor?: string; limit: number }) => Promise<Page>,
  pick: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    const page = await fetchPage({ cursor, limit: PAGE_SIZE });
    items.push(...(pick(page) ?? []));
    cursor = page.response_metadata?.next_cursor;
  } while (cursor);
  return items;
}
