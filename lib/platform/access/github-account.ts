import type { Services } from "#core/services.ts";

const TIMEOUT_MS = 10_000;

/** Reads something about an account from GitHub's API. */
export async function fetchGitHubAccount<Body>({ config }: Services, path: string, token?: string): Promise<Body> {
  const base = config.current.variables.GITHUB_API_URL?.replace(/\/+$/, "") || "https://api.github.com";
  const response = await fetch(base + path, {
    // A malformed token would be quoted in fetch's error.
    headers: token && /^[!-~]+$/.test(token) ? { authorization: `Bearer ${token}` } : {},
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  if (!response.ok) throw new Error(`GitHub answered ${response.status}`);
  return (await response.json()) as Body;
}
