// Finds the upstream proxy that the server itself must use, if there is one.
import type { Config } from "#platform/config/load.ts";
import { isListed, isLoopback, targetOf } from "./hosts.ts";

export function upstreamFor(variables: Config["variables"], url: URL): URL | undefined {
  const read = (name: string): string | undefined => variables[name] || variables[name.toUpperCase()];
  const proxy = read(url.protocol === "https:" ? "https_proxy" : "http_proxy");
  const target = targetOf(url);
  if (!proxy || isLoopback(target.host)) return undefined;
  const names = (read("no_proxy") ?? "")
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((name) => name.replace(/^\*?\./, ""));
  if (
    names.includes("*") ||
    isListed(
      names.flatMap((name) => [name, `*.${name}`]),
      target,
    )
  )
    return undefined;
  return new URL(proxy.includes("://") ? proxy : `http://${proxy}`);
}

export function upstreamLogin({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  return username ? { "proxy-authorization": `Basic ${login}` } : {};
}
