import { type Evidence, evidenceLines } from "./evidence.ts";
import { type Shown, shownLines } from "./shown.ts";
import { code, lines, link, type Text } from "./text.ts";

/** What a run with write access left in one repo. The server measures this, so it does not rely on the model. */
export type Delivery = {
  repo: string;
  base: string;
  branch: string;
  /** The commit of the pushed branch, or null if the branch was never pushed. */
  head: string | null;
  /** Commits on the pushed branch that `base` lacks. */
  commits: number;
  /** Commits that are only in the workspace. */
  unpushed: number;
  /** Files whose changes are not committed. */
  uncommitted: number;
  pullRequest: { number: number; url: string } | null;
};

/** What the server adds to a run's reply. */
export interface RunResult {
  deliveries: Delivery[];
  evidence?: Evidence[];
  warnings: string[];
}

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function hasUndeliveredWork({ unpushed, uncommitted }: Delivery): boolean {
  return unpushed + uncommitted > 0;
}

/** Such as "2 commits pushed, 1 file not committed". */
export function deliveryCounts({ commits, unpushed, uncommitted }: Delivery): string {
  if (commits + unpushed + uncommitted === 0) return "no changes";
  return [
    `${counted(commits, "commit")} pushed`,
    ...(unpushed > 0 ? [`${counted(unpushed, "commit")} not pushed`] : []),
    ...(uncommitted > 0 ? [`${counted(uncommitted, "file")} not committed`] : []),
  ].join(", ");
}

function deliveryText(delivery: Delivery, namesRepo: boolean): Text {
  const { repo, branch, pullRequest } = delivery;
  const pull = pullRequest ? [`\nPull request #${pullRequest.number}: `, link(pullRequest.url)] : [];
  return ["Branch ", code(branch), namesRepo ? [" in ", code(repo)] : [], `: ${deliveryCounts(delivery)}.`, pull];
}

/** The lines that every surface shows beside a run's reply. */
export function resultLines({ deliveries, evidence = [], warnings, ...shown }: RunResult & Partial<Shown>): Text[] {
  const namesRepo = deliveries.length > 1;
  return [
    ...deliveries.map((delivery) => deliveryText(delivery, namesRepo)),
    ...evidence.map((each) => lines(evidenceLines(each, namesRepo))),
    ...shownLines(shown),
    ...warnings.map((text) => `Warning: ${text}`),
  ];
}
