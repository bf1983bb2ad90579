import { bash } from "#features/demo/scripted/script.ts";
import { rounds as askedRounds } from "./options.ts";

/** One value, or one for each round. */
type Figure = number | number[];

export interface Row {
  measure: string;
  unit: string;
  ours: Figure;
  peer: Figure;
  peerName: string;
}

export type Benchmark = () => AsyncGenerator<Row>;

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 0.5);

export const mean = (values: readonly number[]): number =>
  values.reduce((sum, value) => sum + value, 0) / values.length;

const numberFormat = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });

function withSpread(values: number[], unit: string): string {
  const [middle, low, high] = [median(values), Math.min(...values), Math.max(...values)].map(numberFormat.format);
  return `${middle}${unit}${values.length > 1 ? ` (${low} to ${high})` : ""}`;
}

/** If both sides have the same number of rounds, each round is compared with the one that was measured beside it. */
export function formatRow({ measure, unit, peerName, ...figures }: Row): string {
  const [ours, peer] = [[figures.ours].flat(), [figures.peer].flat()];
  const ratios = ours.map((value, round) => (peer.length === ours.length ? peer[round] : median(peer)) / value);
  const inverses = ratios.map((ratio) => 1 / ratio);
  const ratio = median(ratios) >= 1 ? withSpread(ratios, "x less") : withSpread(inverses, "x more");
  return `| ${measure} | ${withSpread(ours, ` ${unit}`)} | ${peerName}: ${withSpread(peer, ` ${unit}`)} | ${ratio} |`;
}

export const gaps = (times: readonly number[]): number[] => times.slice(1).map((at, index) => at - times[index]);

/** Returns steps that run trivial commands. Each is different, so that the gate does not treat it as a repeat. */
export const quickSteps = (count: number) => Array.from({ length: count }, (_, index) => bash(`echo step ${index}`));

/** Runs `work` several times and returns the milliseconds that each run took. */
export async function timeRepeated(rounds: number, work: () => unknown): Promise<number[]> {
  const times = [performance.now()];
  for (let round = 0; round < rounds; round++) {
    await work();
    times.push(performance.now());
  }
  return gaps(times);
}

/** Returns the median of each measure after a warm-up round. The measures alternate, so noise affects them equally. */
export async function alternatingMedians(
  rounds: number,
  measures: ((round: number) => Promise<number>)[],
): Promise<number[]> {
  const times = measures.map((): number[] => []);
  for (let round = 0; round <= rounds; round++)
    for (const [index, measure] of measures.entries()) times[index].push(await measure(round));
  return times.map((all) => median(all.slice(1)));
}

/** Runs `measure` at the usual size and at ten times that size, and yields a row for each timing that it returns. */
export async function* compareSizes(
  usual: number,
  describeSize: (size: number) => string,
  measure: (size: number) => Promise<Record<string, number>>,
  rounds = Math.min(3, askedRounds),
): AsyncGenerator<Row> {
  const [small, large]: Record<string, number>[][] = [[], []];
  await measure(usual);
  for (let round = 0; round < rounds; round++) {
    small.push(await measure(usual));
    large.push(await measure(usual * 10));
  }
  for (const name of Object.keys(small[0]))
    yield {
      measure: `${name}, ${describeSize(usual * 10)}`,
      unit: "ms",
      ours: large.map((times) => times[name]),
      peer: small.map((times) => times[name]),
      peerName: describeSize(usual),
    };
}

/** Runs `work` once and returns the milliseconds that it took, with its result. */
export async function timeOnce<Result>(work: () => Promise<Result>): Promise<[number, Result]> {
  const from = performance.now();
  const result = await work();
  return [performance.now() - from, result];
}
