// An app in a sandbox believes that it is at localhost, and dev servers refuse any other host name. These translate
// between that address and the preview's.
import type { IncomingHttpHeaders } from "node:http";
import { PASS_COOKIE } from "./passes.ts";

/** These would tell the app of the other host name. */
const FORWARDING = /^(forwarded|x-forwarded-.*|x-switchboard-.*)$/;
/**
 * These reach beyond the preview. Clearing site data affects every host under the same registered domain, and the rest
 * are instructions to a reverse proxy or a CDN.
 */
const BEYOND_PREVIEW = /^(clear-site-data|x-accel-(?!buffering).*|x-sendfile|surrogate-control|.*cdn-cache-control)$/;
const isPass = (cookie: string): boolean => cookie.trimStart().startsWith(`${PASS_COOKIE}=`);

/** The app gets nothing that signs the visitor in to Switchboard. */
export function headersForApp(
  headers: IncomingHttpHeaders,
  preview: URL,
  port: number,
  usedToken: boolean,
): IncomingHttpHeaders {
  const { cookie = "", authorization, ...rest } = headers;
  const own = `localhost:${port}`;
  const cookies = cookie.split(";").filter((each) => each && !isPass(each));
  const translated = (["origin", "referer"] as const).flatMap((name) => {
    const value = headers[name];
    return value && URL.parse(value)?.origin === preview.origin
      ? [[name, value.replace(preview.origin, `http://${own}`)]]
      : [];
  });
  return {
    ...Object.fromEntries([...Object.entries(rest).filter(([name]) => !FORWARDING.test(name)), ...translated]),
    host: own,
    ...(cookies.length > 0 && { cookie: cookies.join(";").trim() }),
    ...(authorization && !usedToken && { authorization }),
  };
}

export function headersForVisitor(headers: IncomingHttpHeaders, preview: URL, port: number): IncomingHttpHeaders {
  const { location, "set-cookie": cookies, ...rest } = headers;
  const own = new RegExp(`^https?://(localhost|127\\.0\\.0\\.1|0\\.0\\.0\\.0|\\[::1?\\]):${port}(?=[/?#]|$)`);
  return {
    ...Object.fromEntries(Object.entries(rest).filter(([name]) => !BEYOND_PREVIEW.test(name))),
    ...(location && { location: location.replace(own, preview.origin) }),
    // Without a domain, a cookie stays with this preview.
    ...(cookies && {
      "set-cookie": cookies.filter((each) => !isPass(each)).map((each) => each.replace(/;\s*domain\s*=[^;]*/gi, "")),
    }),
    // A shared cache in front of the server must not hand the app to someone who is not signed in.
    "cache-control": ["private", ...(rest["cache-control"]?.split(/,\s*/) ?? [])]
      .filter((part, index) => index === 0 || !/^(public|private|s-maxage)/i.test(part))
      .join(", "),
  };
}
