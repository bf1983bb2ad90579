// The embedded database's thread. It answers each batch of PostgreSQL's wire messages with one reply.
import { parentPort, workerData } from "node:worker_threads";
import { protocol } from "@electric-sql/pglite";
import { openDurably } from "./durable.ts";

const [ERROR, QUERY, READY] = Buffer.from("EQZ");
const SYNC = protocol.serialize.sync();
/** A connection's first message has no type, so it begins with the high byte of its length. */
const STARTUP = 0;

const lite = await openDurably(workerData);

/** Left to itself, PGlite goes on after a panic or a trap, with its memory in no state to be trusted. */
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

async function answer(request: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
  // There is one session, so the last connection's transaction and prepared statements have to be ended by hand.
  if (request[0] === STARTUP)
    for (const statement of ["ROLLBACK", "DISCARD ALL"]) await answer(protocol.serialize.query(statement));
  // PGlite's other ways in parse the reply, and keep it for good.
  const chunks: Uint8Array[] = [];
  await lite.execProtocolRawStream(request, { syncToFs: false, onRawData: (bytes) => chunks.push(bytes.slice()) });
  const reply = Buffer.concat(chunks);
  requireHealth(request, reply);
  return new Uint8Array(reply);
}

parentPort?.on("message", async (request: Uint8Array | "close") => {
  if (request === "close") return lite.close().then(() => process.exit());
  const reply = await answer(request).catch((error) => {
    // This ends the thread with no clean shutdown, which would write its memory out.
    throw new Error(`the database system is recovering from a crash: ${Object(error).message}`);
  });
  parentPort?.postMessage(reply, [reply.buffer]);
});
