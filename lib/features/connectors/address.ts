import { AppError } from "#core/errors.ts";
import { isLoopback, targetOf } from "#machine/egress/hosts.ts";

const isLocal = (url: URL): boolean => isLoopback(targetOf(url).host);

/** Whether tokens may be sent to this address: by HTTPS, or by HTTP if they never leave the machine. */
export function isSecure(url: URL): boolean {
  return url.protocol === "https:" || (url.protocol === "http:" && isLocal(url));
}

/** Checks an address that a connector's server has named. Only a server on this machine may name this machine. */
export function requireSafeAddress(serverUrl: string, address: string | URL): void {
  const url = new URL(address);
  if (!isSecure(url) || (isLocal(url) && !isLocal(new URL(serverUrl))))
    throw new AppError("setup", `it named ${url.protocol}//${url.host}, which is not a remote HTTPS address`);
}
