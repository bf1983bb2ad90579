const STATUS = {
  invalid: 400,
  /** The request is fine, but the deployment lacks something, such as a key. */
  setup: 400,
  /** A chat message could be a command or a request, and was taken as neither. */
  ambiguous: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof STATUS;

/** An error whose message is written for the person who asked. Any other error is a bug, and is only logged. */
export class AppError extends Error {
  override readonly name = "AppError";
  readonly code: ErrorCode;
  /** What is wrong with each input field, by its dotted path. */
  readonly fields: Record<string, string>;

  constructor(code: ErrorCode, message: string, fields: Record<string, string> = {}) {
    super(message);
    this.code = code;
    this.fields = fields;
  }
}

/** Next loads its own copy of this module, so `instanceof` would miss the server's errors. */
export function isAppError(error: unknown): error is AppError {
  return error instanceof Error && error.name === "AppError";
}

export function statusOf(error: AppError): number {
  return STATUS[error.code];
}

export function exitCodeOf(error: AppError): 1 | 2 {
  return STATUS[error.code] === 400 || error.code === "too_large" ? 2 : 1;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
