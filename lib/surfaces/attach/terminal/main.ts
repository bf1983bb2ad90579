// The host process on the user's machine. It exchanges a ticket for the run's token, and shows the harness's own UI.
import { once } from "node:events";
import { messageOf } from "#core/errors.ts";
import { Link } from "./link.ts";

// Exiting closes the stream, which ends the run.
process.on("disconnect", () => process.kill(process.pid, "SIGTERM"));

try {
  const [{ url, ticket }] = await once(process, "message");
  const link = await Link.join(url, ticket);
  const { show } = await (link.opening.harness === "pi" ? import("./pi.ts") : import("./opencode.ts"));
  await show(link);
  await link.flushed();
  if (link.reportError) throw link.reportError;
  process.exit(0);
} catch (error) {
  console.error(messageOf(error));
  process.exit(1);
}
