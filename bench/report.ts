import { bash } from "#features/demo/scripted/script.ts";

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

/** The median of each measure, after one round to warm up. They take turns, so they share any noise. */
export async function inTurns(rounds: number, measures: ((round: number) => Promise<number>)[]): Promise<number[]> {
  const times = measures.map((): number[] => []);
  for (let round = 0; round <= rounds; round++)
    for (const [index, measure] of measures.entries()) times[index].push(await measure(round));
  return times.map((all) => median(all.slice(1)));
}

/** A row for each time that `go` answers by name: at ten times the usual size, beside the usual. */
export async function* tenfold(
  usual: number,
  inWords: (size: number) => string,
  go: (size: number) => Promise<Record<string, number>>,
  rounds = 3,
): AsyncGenerator<Row> {
  const [small, large]: Record<string, number>[][] = [[], []];
  await go(usual);
  for (let round = 0; round < rounds; round++) {
    small.push(await go(usual));
    large.push(await go(usual * 10));
  }
  for (const name of Object.keys(small[0]))
    yield {
      measure: `${name}, ${inWords(usual * 10)}`,
      unit: "ms",
      ours: median(large.map((times) => times[name])),
      peer: median(small.map((times) => times[name])),
      peerName: inWords(usual),
    };
}

/** The milliseconds that one go takes, and what it answered. */
export async function clocked<Result>(work: () => Promise<Result>): Promise<[number, Result]> {
  const from = performance.now();
  const result = await work();
  return [performance.now() - from, result];
}
