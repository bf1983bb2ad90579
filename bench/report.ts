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
