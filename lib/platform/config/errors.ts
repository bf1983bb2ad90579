import { AppError } from "#core/errors.ts";

export const MAX_CONFIG_ERRORS = 100;

export interface LineError {
  line: number;
  message: string;
}

export function configFileError(file: string, errors: LineError[]): AppError {
  const lines = errors.toSorted((a, b) => a.line - b.line).map(({ line, message }) => `${file}:${line}: ${message}`);
  return new AppError("setup", [...new Set(lines)].slice(0, MAX_CONFIG_ERRORS).join("\n"));
}
