import { z } from "zod";
import { type Actor, hasGrant, requireGrant } from "#core/command.ts";
import { EFFORTS, type Effort, MODES, type Mode } from "#core/constants.ts";
import type { Run } from "#platform/db/generated/client.ts";

const schema = z.object({
  model: z.string().optional(),
  effort: z.enum(EFFORTS).optional(),
  mode: z.enum(MODES).optional(),
  /** The id of the person who named the mode. */
  modeBy: z.string().optional(),
});

/** What requests in a thread have named. Its later runs use these in place of the settings. */
export type KeptChoices = z.output<typeof schema>;

export type NamedChoices = { model?: string; effort?: Effort; mode?: Mode };

/** Returns the choices that a run passes on to the next one in its thread. */
export function keptChoices(run: Pick<Run, "keptChoices">): KeptChoices {
  return schema.parse(run.keptChoices ?? {});
}

export function withNamed(kept: KeptChoices, { model, effort, mode }: NamedChoices, actor: Actor): KeptChoices {
  return { ...kept, ...(model && { model }), ...(effort && { effort }), ...(mode && { mode, modeBy: actor.id }) };
}

/**
 * Returns the mode for a run that starts now, checked against the grants that the actor holds now.
 * A kept mode that is looser than the settings applies only when the person who named it is asking.
 */
export function chooseMode(
  actor: Actor,
  request: NamedChoices,
  { copied, automatic }: { copied?: NamedChoices; automatic?: boolean },
  kept: KeptChoices,
  setting: Mode,
): { mode: Mode; warning?: string } {
  const isAllowed = (mode: Mode): boolean => mode !== "bypass" || hasGrant(actor, "gate:bypass");
  if (request.mode === "bypass") requireGrant(actor, "gate:bypass");
  // A channel's or the deployment's bypass reaches only those who hold the grant.
  const fromSettings = isAllowed(setting) ? setting : "default";
  const isLooser = MODES.indexOf(kept.mode ?? fromSettings) > MODES.indexOf(fromSettings);
  const applies = !isLooser || (kept.modeBy === actor.id && !automatic);
  const mode = request.mode ?? copied?.mode ?? (applies ? kept.mode : undefined) ?? fromSettings;
  if (isAllowed(mode)) return { mode };
  return {
    mode: "default",
    warning: `This run is in default mode, not bypass, because ${actor.name} does not hold the gate:bypass grant.`,
  };
}
