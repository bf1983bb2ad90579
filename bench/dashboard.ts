// Helpers shared by the page benchmarks.
import { join } from "node:path";
import type { Page } from "@playwright/test";
import { ROOT } from "#e2e/support/files.ts";
import { openEmbedded } from "#platform/db/embedded/open.ts";
import { alternatingMedians } from "./report.ts";

export const copyRun = (id: string, count: number, changes: string): string => `
  INSERT INTO runs SELECT copy.* FROM runs, generate_series(1, ${count}) AS n,
    jsonb_populate_record(runs, jsonb_build_object(${changes})) AS copy WHERE runs.id = '${id}'`;

/** Returns SQL that copies a run without its events. The copies are searchable, five to a thread, and span a month. */
export const manyRuns = (id: string, count: number): string[] => [
  `INSERT INTO threads (id, "updatedAt") SELECT 'thr_${count}_' || n, now() FROM generate_series(0, ${count} / 5) AS n`,
  copyRun(
    id,
    count,
    `'id', 'run_0${count}_' || n, 'threadId', 'thr_${count}_' || n / 5, 'lastSeq', 0, 'createdAt', "createdAt" - n % 30 * interval '1 day'`,
  ),
  `INSERT INTO run_grams SELECT id, grams FROM runs, run_grams WHERE "runId" = '${id}' AND starts_with(id, 'run_0${count}_')`,
];

/** Stops the server, runs the statements on its database, and starts it again. */
export async function seed(server, ...statements: string[]): Promise<void> {
  await server.stop();
  const sql = await openEmbedded(join(server.home, "database"), ROOT);
  for (const statement of [...statements, "VACUUM ANALYZE"]) await sql.query(statement);
  await sql.close();
  await server.start();
}

/** Opens a page and returns the milliseconds from the request to the browser's load event. */
export async function open(page: Page, url: string): Promise<number> {
  await page.goto("about:blank");
  if (!(await page.goto(url))?.ok()) throw new Error(`${url} did not open.`);
  return page.evaluate(
    () => (performance.getEntriesByType("navigation")[0] as PerformanceNavigationTiming).loadEventStart,
  );
}

export const timeToOpen = (page: Page, urls: string[]): Promise<number[]> =>
  alternatingMedians(
    11,
    urls.map((url) => () => open(page, url)),
  );
