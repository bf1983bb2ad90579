// `npm run bench [name…]`. Each row times ours and its peer in the same run, on the same scripted model.
import { cpus } from "node:os";
import { type Benchmark, formatRow } from "./report.ts";
import { startAndStep } from "./start-and-step.ts";

const BENCHMARKS: Record<string, Benchmark> = { "start-and-step": startAndStep };

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(BENCHMARKS);
console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`);
console.log("| Measure | Ours | Peer | Ratio |\n|---|---|---|---|");
for (const name of names) {
  const benchmark = BENCHMARKS[name];
  if (!benchmark) throw new Error(`There is no benchmark ${name}. There are: ${Object.keys(BENCHMARKS).join(", ")}.`);
  for await (const row of benchmark()) console.log(formatRow(row));
}
process.exit(0);
