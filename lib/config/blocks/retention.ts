import { z } from "zod";

export const retentionBlock = z.strictObject({}).prefault({});
