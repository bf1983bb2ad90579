import { AppError, messageOf } from "#core/errors.ts";
import { asFields } from "#core/fields.ts";
import type { Driver } from "./driver.ts";
import { openPeers, type Peers } from "./peers.ts";
import { openPool } from "./pool.ts";

/** A node that is paused inside a transaction must not keep its locks from the node that takes over. */
const SETTINGS = { idle_in_transaction_session_timeout: "15s" };

/** With the connection that listens, a node then fits in PgBouncer's default pool of 20. */
const POOL_SIZE = 19;

/** The driver checks the certificate even for `sslmode=require`, which surprises people who know psql. */
function tlsAdvice(error: unknown): string | undefined {
  const code = String(asFields(error).code);
  if (/SELF_SIGNED|UNABLE_TO_(VERIFY_LEAF|GET_ISSUER)/.test(code))
    return "Its certificate is checked, even with sslmode=require. Add sslrootcert=<the path of its authority's PEM file> to the address.";
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID")
    return "Use the host name in its certificate, or check only the authority with uselibpqcompat=true&sslmode=verify-ca.";
  if (/SSL required|no encryption/.test(messageOf(error)))
    return "If it needs TLS, add sslmode=verify-full to the address.";
  return undefined;
}

export async function openPostgres(connectionString: string): Promise<Driver> {
  const options = { connectionString, connectionTimeoutMillis: 10_000, keepAlive: true };
  const pool = await openPool({ ...options, max: POOL_SIZE }, SETTINGS, () => peers.reportLoss()).catch((error) => {
    const lines = [`Cannot reach the database in DATABASE_URL: ${messageOf(error)}`, tlsAdvice(error)];
    throw new AppError("setup", lines.filter(Boolean).join("\n"));
  });
  const peers: Peers = openPeers(options, pool);
  return {
    ...pool,
    kind: "postgres",
    peers,
    close: async () => void (await Promise.all([pool.close(), peers.close()])),
  };
}
