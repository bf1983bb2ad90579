interface ReplayCounts {
  changed: readonly unknown[];
  calls: number;
  /** How many of the calls the record says too little about. */
  unknown: number;
  /** Whether older calls were left out. */
  truncated: boolean;
}

/** Sums up a result of `gate replay`, including what it left out. */
export function describeReplay({ changed, calls, unknown, truncated }: ReplayCounts): string {
  if (calls === 0) return "You can see no past calls to try the draft on.";
  const tried = `${truncated ? "the latest " : ""}${calls.toLocaleString("en")} ${calls === 1 ? "call" : "calls"}`;
  return [
    `The draft changes ${changed.length.toLocaleString("en")} of ${tried} that you can see.`,
    ...(truncated ? ["Older calls were not tried."] : []),
    ...(unknown > 0
      ? [`${unknown} could not be judged, because a glob's files or the repo's own rules are not available.`]
      : []),
  ].join(" ");
}
