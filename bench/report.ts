import { bash } from "#scripted/script.ts";

export interface Row {
  measure: string;
  unit: string;
  ours: number;
  peer: number;
  peerName: string;
}

export type Benchmark = () => AsyncGenerator<Row>;

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);

const figure = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

export function formatRow({ measure, unit, ours, peer, peerName }: Row): string {
  const ratio = ours <= peer ? `${figure.format(peer / ours)}x less` : `${figure.format(ours / peer)}x more`;
  return `| ${measure} | ${figure.format(ours)} ${unit} | ${peerName}: ${figure.format(peer)} ${unit} | ${ratio} |`;
}

export const gaps = (times: readonly number[]): number[] => times.slice(1).map((at, index) => at - times[index]);

/** Commands that cost next to nothing, each different so that none is held as a repeat. */
export const quickSteps = (count: number) => Array.from({ length: count }, (_, index) => bash(`echo step ${index}`));

/** The milliseconds that each of several goes takes. */
export async function timed(goes: number, work: () => unknown): Promise<number[]> {
  const times = [performance.now()];
  for (let go = 0; go < goes; go++) {
    await work();
    times.push(performance.now());
  }
  return gaps(times);
}
