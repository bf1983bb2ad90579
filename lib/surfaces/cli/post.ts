import { AppError, type ErrorCode } from "#core/errors.ts";
import type { Server } from "./protocol.ts";

/** An error that Switchboard itself returned, as opposed to a proxy in front of it. */
export class ServerError extends AppError {}

export function headersFor({ token }: Server): Record<string, string> {
  return { authorization: `Bearer ${token}`, "content-type": "application/json" };
}

/** Turns a failed response into an error. `body` rejects if the response is not JSON. */
export async function responseError(
  url: string,
  status: number | undefined,
  body: Promise<unknown>,
): Promise<AppError> {
  const { error } = ((await body.catch(() => {})) ?? {}) as { error?: { code: ErrorCode; message?: string } };
  if (error?.message) return new ServerError(error.code, error.message);
  // A reverse proxy rejects a large body with its own error format.
  return new AppError(status === 413 ? "too_large" : "unavailable", `${url} answered ${status}.`);
}

/** Posts JSON to a server's route. An error response is thrown as an `AppError` with the server's code and message. */
export async function post(server: Server, route: string, body: unknown, signal?: AbortSignal): Promise<Response> {
  const { url } = server;
  const response = await fetch(`${url}/api/${route}`, {
    method: "POST",
    headers: headersFor(server),
    redirect: "manual",
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new AppError("unavailable", `Cannot reach ${url}. Check that the server is running at that address.`);
  });
  if (response.ok) return response;
  throw await responseError(url, response.status, response.json());
}
