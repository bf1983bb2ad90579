import { isIPv6 } from "node:net";
import { z } from "zod";
import { variableName } from "./fields.ts";

/**
 * Normalizes a host as users type it, such as `Docs.Example.com.`, `https://docs.example.com/` or `[::1]:80`. Returns
 * undefined if it is invalid.
 */
function normalizeHost(text: string): string | undefined {
  const range = /^([\d.]+|[\da-f]*:[\da-f:]*)\/\d+$/i.test(text);
  if (range) return z.union([z.cidrv4(), z.cidrv6()]).safeParse(text).data;
  const bare = isIPv6(text) ? `[${text}]` : text.replace(/^https?:\/\//i, "").replace(/\/$/, "");
  if (bare === "*") return bare;
  const [, wildcard = "", name = "", port = ""] = /^(\*\.)?(\[[^\]]+\]|[^\s:/@?#*,\\]+)(:\d{1,5})?$/.exec(bare) ?? [];
  const host = URL.parse(`http://${name}${port}`)?.hostname.replace(/\.$/, "");
  return name && host ? wildcard + host + port : undefined;
}

export const hostPattern = z
  .string()
  .trim()
  .max(300)
  .transform((text, context) => {
    const host = normalizeHost(text);
    if (!host)
      context.addIssue(
        "expected a host with no path, such as docs.example.com, *.example.com, example.com:8443 or 10.0.0.0/8",
      );
    return host ?? z.NEVER;
  });

const registry = z.strictObject({
  url: z
    .url({ protocol: /^https?$/, error: "expected an address such as https://packages.example.com/npm/" })
    .max(500)
    .refine((url) => !/^[^/]*\/\/[^/]*@/.test(url), "must hold no login: use username and tokenEnv")
    .describe("Its host becomes readable from sandboxes. The login is sent only to this address and below it"),
  username: z.string().max(200).optional().describe("Send the token as this user's password, not as a bearer token"),
  tokenEnv: variableName.optional().describe("The variable that holds the token or password"),
});

export const egressBlock = z
  .strictObject({
    allow: z
      .array(hostPattern)
      .default([])
      .describe(
        "The hosts that sandboxes and web_fetch may reach: a name on any port, name:port, *.name, an address range, or * for every public host",
      ),
    registries: z
      .array(registry)
      .max(100)
      .default([])
      .describe("Package registries that sandboxes may read, besides those in the server's package manager settings"),
    publicRegistries: z
      .boolean()
      .default(true)
      .describe("Let sandboxes read each package manager's default registry. Turn it off to allow only your own"),
  })
  .prefault({});
