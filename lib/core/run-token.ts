// A run token consists of a run's id, its attempt and a secret. Any node can tell from it which run it belongs to.

const RUN_AND_ATTEMPT = String.raw`(run_\w{1,40})\.(\d{1,9})\.`;
const PARTS = new RegExp(`^${RUN_AND_ATTEMPT}(.*)`);

/** The source of a pattern that finds a run token in text. */
export const RUN_TOKEN = String.raw`${RUN_AND_ATTEMPT}[\w-]{43}`;

/** Finds the start of a run token at the end of a text. */
export const UNFINISHED_RUN_TOKEN = /(?:r|ru|run|run_\w{0,40}(?:\.\d{0,9}(?:\.[\w-]{0,42})?)?)$/;

export const formatRunToken = (id: string, attempt: number, secret: string): string => `${id}.${attempt}.${secret}`;

/** Splits a token into its parts, without verifying it. */
export function parseRunToken(token: string): { id: string; attempt: number; secret: string } | undefined {
  const [, id, attempt, secret = ""] = PARTS.exec(token) ?? [];
  return id ? { id, attempt: Number(attempt), secret } : undefined;
}
