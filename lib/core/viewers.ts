interface Placed {
  /** The channel's name. */
  channel: string | null;
  isChannelPrivate: boolean;
  repo: string | null;
}

/** Says who can see a run that was asked for in a channel. It puts the filter of `visibleRuns` into words. */
export function describeViewers({ channel, isChannelPrivate, repo }: Placed): string | undefined {
  if (channel === null) return undefined;
  if (repo?.startsWith("/")) return "Only admins can see this run, because it is in a local path.";
  const readers = repo ? ` who may read ${repo}` : "";
  return isChannelPrivate
    ? `#${channel} is private: its members${readers}, and admins, can see this run.`
    : `#${channel} is open: everyone${readers} can see this run.`;
}
