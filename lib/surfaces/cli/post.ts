import { AppError, type ErrorCode } from "#core/errors.ts";
import type { Server } from "./protocol.ts";

/** Posts JSON to a server's route. An error response is thrown as an `AppError` with the server's code and message. */
export async function post(
  { url, token }: Server,
  route: string,
  body: unknown,
  signal?: AbortSignal,
): Promise<Response> {
  const response = await fetch(`${url}/api/${route}`, {
    method: "POST",
    headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
    body: JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new AppError("unavailable", `Cannot reach ${url}. Check that the server is running at that address.`);
  });
  if (response.ok) return response;
  const { error }: { error?: { code: ErrorCode; message: string } } = await response.json().catch(() => ({}));
  // A reverse proxy rejects a large body with its own error format.
  const code = error?.code ?? (response.status === 413 ? "too_large" : "unavailable");
  throw new AppError(code, error?.message ?? `${url} answered ${response.status}.`);
}
