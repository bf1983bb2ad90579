import { type NextRequest, NextResponse } from "next/server";

/** Gives each page a content security policy. Next finds the nonce in the request's header, and puts it on its scripts. */
export function proxy(request: NextRequest): NextResponse {
  const policy = [
    "default-src 'self'",
    `script-src 'nonce-${btoa(crypto.randomUUID())}' 'strict-dynamic'`,
    // Charts and the timeline place their bars with style attributes.
    "style-src-attr 'unsafe-inline'",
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

// Next silently cuts the body of a request that passes through here, so /api must stay out.
export const config = { matcher: "/((?!api/|healthz$|metrics$|_next/static/).*)" };
