import { z } from "zod";

export const sandboxBlock = z.strictObject({}).prefault({});
