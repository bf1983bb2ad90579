import { ROOT } from "#e2e/support/files.ts";
import { until } from "#e2e/support/server.ts";
import { packageVersion } from "#surfaces/http/version.ts";

/** Returns a run's token by joining the run as a terminal, which is how a program outside the server gets one. */
export async function fetchRunToken({ server, admin, play }, input = {}): Promise<string> {
  const { run } = await play(input, "Hello.");
  const { ticket } = await admin.call("attach", { target: run.id, version: packageVersion({ root: ROOT }) });
  const stream = await until(async () =>
    [await server.as(ticket).post("attach/join", { pid: 0 })].find(({ status }) => status === 200),
  );
  let text = "";
  for await (const chunk of stream.body.values({ preventCancel: true })) {
    text += Buffer.from(chunk);
    if (text.includes("\n")) break;
  }
  // Keep reading. If the response were garbage-collected, the stream would close and the run would end.
  stream.body.pipeTo(new WritableStream()).catch(() => {});
  return JSON.parse(text.split("\n")[0]).open.spec.bearer;
}
