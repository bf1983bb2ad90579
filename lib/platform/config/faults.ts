import { Fault } from "#core/errors.ts";

export const MAX_FAULTS = 100;

export interface LineFault {
  line: number;
  message: string;
}

export function faultsIn(file: string, errors: LineFault[]): Fault {
  const lines = errors.toSorted((a, b) => a.line - b.line).map(({ line, message }) => `${file}:${line}: ${message}`);
  return new Fault("setup", [...new Set(lines)].slice(0, MAX_FAULTS).join("\n"));
}
