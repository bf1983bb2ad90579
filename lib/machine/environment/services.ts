import { messageOf } from "#core/errors.ts";
import type { Sandbox } from "#machine/sandbox/sandbox.ts";
import type { ServiceConfig } from "#platform/config/blocks/environment.ts";
import type { Environment } from "./environment.ts";

export const SERVICE_LOGS = "/tmp/services";
const READY_SECONDS = 120;
const MAX_LOG_BYTES = 16_000;

/**
 * Starts a service in a session of its own, and waits until it is ready. A command may exit with 0 and leave a daemon,
 * as `service postgresql start` does. One that has no port counts as ready if it survives its first second.
 */
const START = `
log=$1 command=$2 port=$3
mkdir -p ${SERVICE_LOGS}
setsid bash -c -- "$command" >>"$log" 2>&1 </dev/null &
pid=$!
until if [ -n "$port" ]; then (: <>"/dev/tcp/localhost/$port") 2>/dev/null; else ((++waits > 10)); fi; do
  if [ -n "$pid" ] && ! kill -0 $pid 2>/dev/null; then
    wait $pid || exit
    [ -n "$port" ] || exit 0
    pid=
  fi
  sleep 0.1
done`;

export interface ServiceStatus {
  name: string;
  /** Why it is not ready, as the end of a sentence that starts with its name. */
  failure?: string;
}

export const serviceLog = (name: string): string => `${SERVICE_LOGS}/${name}.log`;

async function start(
  sandbox: Sandbox,
  name: string,
  service: ServiceConfig,
  cwd: string,
  signal?: AbortSignal,
): Promise<ServiceStatus> {
  const argv = ["bash", "-c", START, "start", serviceLog(name), service.command, String(service.port ?? "")];
  const result = await sandbox
    .call("exec", { argv, cwd, timeoutMs: READY_SECONDS * 1000, maxBytes: 1000 }, signal)
    .catch(messageOf);
  signal?.throwIfAborted();
  if (typeof result === "string") return { name, failure: `could not start. ${result}` };
  if (result.timedOut) return { name, failure: `did not open port ${service.port} within ${READY_SECONDS} seconds.` };
  return result.exitCode === 0 ? { name } : { name, failure: `exited with code ${result.exitCode}.` };
}

/** Starts the repo's services in order, so that a later one can use an earlier one. A failure is returned, not thrown. */
export async function startServices(
  sandbox: Sandbox,
  { services, root }: Pick<Environment, "services" | "root">,
  signal?: AbortSignal,
): Promise<ServiceStatus[]> {
  const statuses: ServiceStatus[] = [];
  for (const [name, service] of Object.entries(services))
    statuses.push(await start(sandbox, name, service, root, signal));
  return statuses;
}

/** Returns the end of a service's log, or nothing if it cannot be read. */
export function readServiceLog(sandbox: Sandbox, name: string): Promise<string> {
  const argv = ["tail", "-c", String(MAX_LOG_BYTES), serviceLog(name)];
  return sandbox.call("exec", { argv, timeoutMs: 5000, maxBytes: MAX_LOG_BYTES * 2 }).then(
    ({ output, exitCode }) => (exitCode === 0 ? output : ""),
    () => "",
  );
}
