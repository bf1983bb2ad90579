// The embedded database's worker thread. It sends one reply for each batch of PostgreSQL protocol messages.
import { parentPort, workerData } from "node:worker_threads";
import { protocol } from "@electric-sql/pglite";
import { openDurably } from "./durable.ts";

const [ERROR, QUERY, READY] = Buffer.from("EQZ");
const SYNC = protocol.serialize.sync();
/** A connection's first message has no type, so it begins with the high byte of its length. */
const STARTUP = 0;

const lite = await openDurably(workerData);

/** Throws if the reply shows a crash. PGlite would otherwise continue after a panic or a trap with corrupt memory. */
function requireHealth(request: Uint8Array, reply: Buffer): void {
  let last: number | undefined;
  for (let at = 0, end: number; at < reply.length; at = end) {
    end = at + 1 + reply.readUInt32BE(at + 1);
    last = reply[at];
    const fields = last === ERROR ? reply.toString("utf8", at + 5, end).split("\0") : [];
    if (fields.includes("VPANIC") || fields.includes("VFATAL"))
      throw new Error(fields.find((field) => field.startsWith("M"))?.slice(1));
  }
  const isAwaited = request[0] === QUERY || Buffer.compare(request.subarray(-SYNC.length), SYNC) === 0;
  if (isAwaited && last !== READY) throw new Error("it did not finish its answer");
}

async function execute(request: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
  // All connections share one session, so clear the previous connection's transaction and prepared statements.
  if (request[0] === STARTUP)
    for (const statement of ["ROLLBACK", "DISCARD ALL"]) await execute(protocol.serialize.query(statement));
  // PGlite's other query methods parse the reply and never free it.
  const chunks: Uint8Array[] = [];
  await lite.execProtocolRawStream(request, { syncToFs: false, onRawData: (bytes) => chunks.push(bytes.slice()) });
  const reply = Buffer.concat(chunks);
  requireHealth(request, reply);
  return new Uint8Array(reply);
}

parentPort?.on("message", async (request: Uint8Array | "close") => {
  if (request === "close") return lite.close().then(() => process.exit());
  const reply = await execute(request).catch((error) => {
    // Throwing ends the thread without a clean shutdown, which would write corrupt memory to disk.
    throw new Error(`the database system is recovering from a crash: ${error?.message}`);
  });
  parentPort?.postMessage(reply, [reply.buffer]);
});
