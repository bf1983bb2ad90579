import { z } from "zod";

export const egressBlock = z.strictObject({}).prefault({});
