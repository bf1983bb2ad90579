import { type NextRequest, NextResponse } from "next/server";

/** Under `npm run dev`, React's debugging needs `eval`, and Next's error overlay needs inline styles. */
const IS_DEV = process.env.NODE_ENV === "development";

/** Converts a JSON error to plain text. Next passes an error message to a form only with exactly this content type. */
async function inPlainText(refusal: Response): Promise<Response> {
  const headers = new Headers(refusal.headers);
  headers.set("content-type", "text/plain");
  return new Response((await refusal.json()).error.message, { status: refusal.status, headers });
}

/** Enforces the size and rate limits on pages and forms, and adds a content security policy to each page. */
export async function proxy(request: NextRequest): Promise<Response> {
  const admitted = await globalThis.switchboard.route("admitPage", request);
  if (!admitted.ok) return inPlainText(admitted);

  // Next finds the nonce in the request's header, and puts it on its scripts.
  const policy = [
    "default-src 'self'",
    `script-src 'nonce-${btoa(crypto.randomUUID())}' 'strict-dynamic'${IS_DEV ? " 'unsafe-eval'" : ""}`,
    // Charts and the timeline place their bars with style attributes.
    IS_DEV ? "style-src 'self' 'unsafe-inline'" : "style-src-attr 'unsafe-inline'",
    "img-src 'self' data:",
    "object-src 'none'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
  const headers = new Headers(request.headers);
  headers.set("content-security-policy", policy);
  return NextResponse.next({
    request: { headers },
    headers: { "content-security-policy": policy, "x-content-type-options": "nosniff" },
  });
}

// Next silently truncates large request bodies that pass through the proxy, so /api must be excluded.
export const config = { matcher: "/((?!api/|healthz$|metrics$|icon.svg$|_next/static/).*)" };
