import { MIMEType } from "node:util";
import { fetch, type Response } from "undici";
import { AppError } from "#core/errors.ts";
import { MIB } from "#core/http.ts";
import { readLimited } from "#core/read-limited.ts";
import type { Services } from "#core/services.ts";
import { createDispatcher } from "./connect.ts";
import { checkEgress, type EgressScope, type SandboxRefusal } from "./policy.ts";

const MAX_BYTES = 2 * MIB;
const MAX_REDIRECTS = 10;
const TIMEOUT_MS = 30_000;
const HEADERS = { accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5", "user-agent": "Switchboard" };

export interface Page {
  status: number;
  text: string;
  cut: boolean;
}

async function fromHtml(html: string, url: URL): Promise<string> {
  const { convert } = await import("html-to-text");
  const headings = [1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } }));
  const pathRewrite = (href: string): string => URL.parse(href, url)?.href ?? href;
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200 },
    selectors: [
      ...headings,
      ...["img", "svg", "nav"].map((selector) => ({ selector, format: "skip" })),
      { selector: "a", options: { hideLinkHrefIfSameAsText: true, pathRewrite } },
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " | " } })),
    ],
  });
}

async function readPage(response: Response, url: URL): Promise<Page> {
  const type = new MIMEType(response.headers.get("content-type") || "text/plain");
  if (type.type !== "text" && !/(json|xml|javascript|yaml)$/.test(type.subtype))
    throw new AppError("invalid", `${url} is ${type.essence}, and this tool reads only text.`);
  const { bytes, exceeded } = await readLimited(response.body, MAX_BYTES);
  const text = new TextDecoder(type.params.get("charset") ?? "utf-8").decode(bytes);
  return {
    status: response.status,
    cut: exceeded,
    text: type.subtype.includes("html") ? await fromHtml(text, url) : text,
  };
}

/** Fetches a page as text. Each redirect goes through the same egress check as the first URL. */
export async function fetchPage(
  services: Services,
  reach: EgressScope,
  first: URL,
  callerSignal: AbortSignal,
): Promise<Page | SandboxRefusal> {
  const signal = AbortSignal.any([callerSignal, AbortSignal.timeout(TIMEOUT_MS)]);
  for (let url = first, hops = 0; hops <= MAX_REDIRECTS; hops++) {
    if (!/^https?:$/.test(url.protocol))
      throw new AppError("invalid", `${first} leads to ${url}, which is not a web address.`);
    const verdict = await checkEgress(services, reach, url);
    if ("reason" in verdict) return verdict;
    const dispatcher = await createDispatcher(verdict);
    try {
      const response = await fetch(url, { dispatcher, signal, headers: HEADERS, redirect: "manual" });
      const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
      if (!location) return await readPage(response, url);
      url = new URL(location, url);
    } finally {
      await dispatcher.destroy();
    }
  }
  throw new AppError("invalid", `${first} redirects more than ${MAX_REDIRECTS} times.`);
}
