import { parseArgs } from "node:util";
import { HARNESSES, type HarnessName } from "#core/constants.ts";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    harness: { type: "string" },
    rounds: { type: "string", default: "5" },
    scale: { type: "string", default: "1" },
  },
});

/** The benchmarks that were asked for. */
export const names: string[] = positionals;

/** The harnesses to measure. `--harness pi` leaves the other out. */
export const harnesses: HarnessName[] = HARNESSES.filter((name) => name === (values.harness ?? name));
if (harnesses.length === 0) throw new Error(`--harness takes one of: ${HARNESSES.join(", ")}.`);

/** How often each figure is measured. */
export const rounds: number = Number(values.rounds);
if (!Number.isInteger(rounds) || rounds < 1) throw new Error("--rounds takes a whole number from 1.");

/** The share of their full size at which the largest benchmarks run, such as 0.1. */
export const scale: number = Number(values.scale);
if (!(scale > 0)) throw new Error("--scale takes a number above 0.");

/** Returns the size of one of the largest inputs. `--scale 0.1` tries them at a tenth of their size. */
export const scaled = (size: number): number => Math.ceil(size * scale);
