import { freeMibIn, LOW_DISK_MIB } from "#core/disk.ts";
import type { Check } from "#core/feature.ts";
import { toAppError } from "#core/http.ts";
import type { Services } from "#core/services.ts";

const FACTS = `SELECT split_part(current_setting('server_version'), ' ', 1) AS version, current_setting('fsync') AS fsync,
  pg_size_pretty(pg_database_size(current_database())) AS size`;

async function checkConnection({ sql }: Services): Promise<Check> {
  const name = "database";
  try {
    const [facts] = await sql.query<Record<string, string>>(FACTS);
    const detail = `${sql.kind === "embedded" ? "embedded " : ""}PostgreSQL ${facts?.version}, ${facts?.size}`;
    return { name, ok: true, detail: facts?.fsync === "on" ? detail : `${detail}, with fsync off` };
  } catch (error) {
    return {
      name,
      ok: false,
      detail: toAppError(error).message,
      cure: "Check DATABASE_URL and the database's own log.",
    };
  }
}

function checkDisk({ env }: Services): Check {
  const free = freeMibIn(env.home);
  const ok = free >= LOW_DISK_MIB;
  const detail = `${free.toLocaleString("en")} MiB free for ${env.home}`;
  return { name: "disk", ok, detail, cure: ok ? undefined : "Free some space, or move SWITCHBOARD_HOME." };
}

export function checkDatabase(services: Services): Promise<Check[]> {
  return Promise.all([checkConnection(services), checkDisk(services)]);
}
