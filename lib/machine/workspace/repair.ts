// Restores the commits that a checkout's work builds on, when the mirror no longer has them.
import type { Services } from "#core/services.ts";
import { listBases } from "./bases.ts";
import { type CheckoutLocation, runInCheckout } from "./checkout.ts";

const NAME = "Restoring the workspace's history";

/** A base whose parents are gone becomes the start of the history, as in a shallow clone. */
const CUT_HISTORY = `
for base in $BASES; do
  git rev-list --quiet "$base" --not "$DEFAULT" 2>/dev/null || echo "$base" >>.git/shallow
done`;

const IS_WHOLE = `! git rev-list --quiet --all --not "$DEFAULT" 2>/dev/null || echo whole`;

const DROP_DEAD_REFS = `
GIT_REF_PARANOIA=1 git for-each-ref --format='%(objectname) %(refname)' refs/remotes refs/tags | while read -r id name; do
  git rev-list --quiet "$id" --not "$DEFAULT" 2>/dev/null || git update-ref --no-deref -d "$name"
done`;

/** Copies the bases of a workspace's checkpoint from the database into its checkout. Returns false if there are none. */
export async function addBases(services: Services, place: CheckoutLocation, workspace: string): Promise<boolean> {
  const { basePack } = services.db;
  const [bases] = await listBases(services, workspace);
  if (!bases?.saved.length) return false;
  const { repo, saved } = bases;
  // Each base builds on the packs that were stored before it.
  const newest = await basePack.aggregate({ where: { repo, commit: { in: saved } }, _max: { id: true } });
  for (const { id } of await basePack.findMany({
    where: { repo, id: { lte: newest._max.id ?? 0 } },
    select: { id: true },
  })) {
    const { pack } = await basePack.findUniqueOrThrow({ where: { id } });
    await runInCheckout(services, place, { name: NAME, script: "git index-pack --stdin", stdin: pack });
  }
  await runInCheckout(services, place, {
    name: NAME,
    script: CUT_HISTORY,
    env: { BASES: saved.join(" "), DEFAULT: place.mirror.head },
  });
  return true;
}

/** Repairs a kept checkout's history if its mirror was pruned or recreated. The working files are not touched. */
export async function repairCheckout(services: Services, place: CheckoutLocation, workspace: string): Promise<void> {
  const env = { DEFAULT: place.mirror.head };
  if (await runInCheckout(services, place, { name: NAME, script: IS_WHOLE, env })) return;
  const { bundle } = await services.db.checkpoint.findUniqueOrThrow({ where: { workspace } });
  await runInCheckout(services, place, { name: NAME, script: DROP_DEAD_REFS, env });
  await addBases(services, place, workspace);
  await runInCheckout(services, place, {
    name: NAME,
    script: "cat >/tmp/bundle; git bundle unbundle /tmp/bundle",
    stdin: bundle,
  });
}
