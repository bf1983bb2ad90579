// Finds the upstream proxy that the server itself must use, if there is one.
import { AppError } from "#core/errors.ts";
import type { Config } from "#platform/config/load.ts";
import { isListed, isLoopback, targetOf } from "./hosts.ts";

type Variables = Config["variables"];

const read = (variables: Variables, name: string): string | undefined =>
  (variables[name] || variables[name.toUpperCase()])?.trim();

const variableFor = ({ protocol }: URL): string => (protocol === "https:" ? "https_proxy" : "http_proxy");

export function upstreamFor(variables: Variables, url: URL): URL | undefined {
  const variable = variableFor(url);
  const proxy = read(variables, variable);
  const target = targetOf(url);
  if (!proxy || isLoopback(target.host)) return undefined;
  const names = (read(variables, "no_proxy") ?? "")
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
  const upstream = URL.parse(proxy.includes("://") ? proxy : `http://${proxy}`);
  if (upstream) return upstream;
  // The value is left out because it may hold a password.
  throw new AppError("setup", `${variable.toUpperCase()} must be an address such as http://proxy.example.com:3128.`);
}

/** Returns the variables that make git reach a URL as the server would. git has its own rules, and no `.env.local`. */
export function proxyVariablesFor(variables: Variables, url: URL): Record<string, string> {
  if (!url.protocol.startsWith("http") || !read(variables, variableFor(url))) return {};
  const upstream = upstreamFor(variables, url);
  return upstream ? { [variableFor(url)]: upstream.href, no_proxy: "" } : { no_proxy: "*" };
}

export function upstreamLogin({ username, password }: URL): Record<string, string> {
  const login = Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64");
  return username ? { "proxy-authorization": `Basic ${login}` } : {};
}
