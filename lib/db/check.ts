import { statfs } from "node:fs/promises";
import type { Check } from "#core/feature.ts";
import { MIB, toFault } from "#core/http.ts";
import type { Services } from "#core/services.ts";

const LOW_DISK_MIB = 512;

const FACTS = `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('fsync') AS fsync,
  pg_size_pretty(pg_database_size(current_database())) AS size`;

async function database({ sql }: Services): Promise<Check> {
  const name = "database";
  try {
    const [facts] = await sql.query<Record<string, string>>(FACTS);
    const detail = `${sql.kind === "embedded" ? "embedded " : ""}PostgreSQL ${facts?.version}, ${facts?.size}`;
    return { name, ok: true, detail: facts?.fsync === "on" ? detail : `${detail}, with fsync off` };
  } catch (error) {
    return { name, ok: false, detail: toFault(error).message, cure: "Check DATABASE_URL and the database's own log." };
  }
}

async function disk({ env }: Services): Promise<Check> {
  const { bavail, bsize } = await statfs(env.home);
  const free = Math.floor((bavail * bsize) / MIB);
  const ok = free >= LOW_DISK_MIB;
  const detail = `${free.toLocaleString("en")} MiB free for ${env.home}`;
  return { name: "disk", ok, detail, cure: ok ? undefined : "Free some space, or move SWITCHBOARD_HOME." };
}

export function checkDatabase(services: Services): Promise<Check[]> {
  return Promise.all([database(services), disk(services)]);
}
