// A root server gives up root before it mounts anything that an agent has written. It can then no longer pass through
// private folders, such as the data folder or /root. So an outer bubblewrap, which is still root, first mounts what lies
// behind them at a path that anyone can reach. Only the new process sees those mounts.
import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname } from "node:path";

/** This folder exists on every host, and no sandbox mounts anything from it. */
const STAGE = "/sys";

/** Returns the part of the path that lies directly inside the deepest folder that other users cannot enter. */
function hiddenPart(path: string): string | undefined {
  for (let part = path; part !== "/"; part = dirname(part)) if (!(statSync(dirname(part)).mode & 1)) return part;
  return undefined;
}

export class Staging {
  private readonly places = new Map<string, string>();

  /** Returns the path at which an unprivileged process will find this host path. */
  readonly reach = (path: string): string => {
    if (!existsSync(path)) return path;
    const real = realpathSync.native(path);
    const hidden = hiddenPart(real);
    if (!hidden) return real;
    const place = this.places.get(hidden) ?? `${STAGE}/${this.places.size}`;
    this.places.set(hidden, place);
    return place + real.slice(hidden.length);
  };

  /** Returns the command, changed to run where every path that `reach` returned exists. */
  wrap(bwrap: string, command: string[]): string[] {
    if (this.places.size === 0) return command;
    const mounts = [...this.places].flatMap(([hidden, place]) => ["--bind", hidden, place]);
    return [bwrap, "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", STAGE, ...mounts, "--", ...command];
  }
}
