import { z } from "zod";
import { messageOf } from "#core/errors.ts";
import { mask } from "#platform/record/mask.ts";

const errorDetails = z
  .object({
    cause: z.object({ message: z.string() }).optional().catch(undefined),
    status: z.number().optional().catch(undefined),
  })
  .catch({});

export const httpStatusOf = (error: unknown): number | undefined => errorDetails.parse(error).status;

/** Describes a failed request with its cause and status, since `fetch` itself says only that it failed. */
export function describeFailure(error: unknown): string {
  const { cause, status } = errorDetails.parse(error);
  return mask([messageOf(error), cause?.message, status && `(HTTP ${status})`].filter(Boolean).join(" "));
}
