import { MODEL_KEY } from "./model.ts";
import { query, startPostgres } from "./postgres.ts";
import { Switchboard } from "./server.ts";
import { startWorld } from "./world.ts";

/** Starts a world with two nodes that share a real PostgreSQL server. */
export async function startCluster(config, variables = {}) {
  const postgres = await startPostgres();
  const env = { ...variables, DATABASE_URL: postgres.url };
  const world = await startWorld({ config, env });
  const nodes = [world.server, await new Switchboard({ config: world.config, env: { ...env, MODEL_KEY } }).start()];
  const sql = (text, values) => query(postgres.url, text, values);
  return {
    ...world,
    postgres,
    nodes,
    sql,
    /** Returns both nodes, with the one that owns the run first. */
    async nodesOf(id) {
      const [{ node }] = await sql("SELECT node FROM runs WHERE id = $1", [id]);
      return node === nodes[0].url ? nodes : nodes.toReversed();
    },
    async stop() {
      await Promise.all([nodes[1].stop(), world.stop()]);
      await postgres.stop();
    },
  };
}
