import { z } from "zod";

export const permissionBlock = z.strictObject({}).prefault({});
